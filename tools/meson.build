tool_dependencies = [
  dependency('jansson', version: '>=2.13', required: get_option('tools')),
  dependency('libarchive', required: get_option('tools')),
]
foreach needed : tool_dependencies
  if not needed.found()
    subdir_done()
  endif
endforeach

cenn_command = executable(
  'cenn',
  files(
    'cli/digits.c',
    'cli/eval.c',
    'cli/info.c',
    'cli/main.c',
    'cli/options.c',
    'cli/predict.c',
    'cli/report.c',
    'cli/scoring.c',
    'cli/train.c',
    'formats/dataset.c',
    'formats/document.c',
    'formats/error.c',
    'formats/input.c',
    'formats/model.c',
    'formats/output.c',
    'formats/table.c',
  ),
  dependencies: [cenn_internal, tool_dependencies],
  install: true,
)
