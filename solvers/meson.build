library_sources += files(
  'classifier/model.c',
  'classifier/network.c',
  'classifier/predict.c',
  'classifier/train.c',
)
