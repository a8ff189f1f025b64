if not add_languages('cpp', native: false, required: get_option('bench'))
  subdir_done()
endif
google_benchmark = dependency('benchmark', required: get_option('bench'), include_type: 'system')
if not google_benchmark.found()
  subdir_done()
endif

cenn_bench = executable(
  'cenn-bench',
  files('cases.c', 'harness/harness.cpp', 'main.c', 'operands.c'),
  dependencies: [cenn_internal, google_benchmark],
  install: true,
)
