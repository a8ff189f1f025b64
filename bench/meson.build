if not add_languages('cpp', native: false, required: features['bench'])
  subdir_done()
endif
google_benchmark = dependency('benchmark', required: features['bench'], include_type: 'system')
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
    'solvers/simulation.c',
    'solvers/systems.c',
  ),
  c_args: peer_args,
  link_with: tool_library,
  dependencies: [tool_dependencies, google_benchmark, peer_dependencies, cc.find_library('dl', required: false)],
  install: true,
)
