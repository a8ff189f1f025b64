if not add_languages('cpp', native: false, required: features['bench'])
  subdir_done()
endif
google_benchmark = dependency('benchmark', required: features['bench'], include_type: 'system')
if not google_benchmark.found()
  subdir_done()
endif

# -ffast-math lets the peer's fminf and fmaxf vectorise.
peers = []
if get_option('peers')
  peers += static_library(
    'peers',
    files('peers/plain_committee.c', 'peers/plain_euler.c'),
    c_args: ['-O3', '-march=native', '-ffast-math', '-ffp-contract=fast'],
    include_directories: internal_includes,
  )
endif

executable(
  'cenn-bench',
  files('cases.c', 'harness/harness.cpp', 'learning.c', 'main.c', 'operands.c', 'simulation.c'),
  c_args: '-DCENN_HAVE_PEERS=@0@'.format(get_option('peers').to_int()),
  dependencies: [cenn_internal, google_benchmark],
  link_with: peers,
  install: true,
)
