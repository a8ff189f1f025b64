if not add_languages('cpp', native: false, required: features['bench'])
  subdir_done()
endif
# The harness does not compile with 1.6.
google_benchmark = dependency('benchmark', version: '>=1.7', required: features['bench'], include_type: 'system')
if not google_benchmark.found()
  subdir_done()
endif

# The simulator's rows take their templates from the command's readers.
if not is_variable('tool_library')
  assert(not features['bench'].enabled(), 'cenn-bench needs the libraries of the cenn command')
  subdir_done()
endif

subdir('peers')

executable(
  'cenn-bench',
  peer_sources + files(
    'harness/check.c',
    'harness/harness.cpp',
    'harness/pinning.c',
    'harness/probes.c',
    'kernels/cases.c',
    'kernels/fixed.c',
    'kernels/operands.c',
    'kernels/packed.c',
    'kernels/rows.c',
    'main.c',
    'names.c',
    'plugin.c',
    'solvers/batches.c',
    'solvers/gradient.c',
    'solvers/learning.c',
    'solvers/prediction.c',
    'solvers/settling.c',
    'solvers/simulation.c',
    'solvers/systems.c',
  ),
  c_args: peer_args,
  # From 1.8 on it warns of a time without a unit, and before that it refuses one with.
  cpp_args: '-DCENN_TIME_UNIT="@0@"'.format(google_benchmark.version().version_compare('>=1.8') ? 's' : ''),
  link_with: tool_library,
  dependencies: [tool_dependencies, google_benchmark, peer_dependencies, cc.find_library('dl', required: false)],
  install: true,
)
