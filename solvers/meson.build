library_sources += files(
  'classifier/model.c',
  'classifier/network.c',
  'classifier/predict.c',
  'classifier/train.c',
  'dynamics/activity.c',
  'dynamics/settings.c',
  'dynamics/sheet.c',
  'dynamics/simulate.c',
  'dynamics/tiling.c',
  'dynamics/wave.c',
)
