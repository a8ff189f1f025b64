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

passes = []
widths = {'16': []}
if host_machine.cpu_family() == 'x86_64'
  widths += {'32': ['-mavx2'], '64': ['-mavx512f']}
endif
foreach bytes, flags : widths
  passes += static_library(
    'pass_' + bytes,
    'roofline/pass.c',
    c_args: flags + ['-DPASS_BYTES=' + bytes],
    include_directories: internal_includes,
  )
endforeach

# A profile names what the builder chose. It is meant to be shared, so flags with a path stay out.
compiler = [cc.get_id(), cc.version()]
if get_option('optimization') != 'plain'
  compiler += '-O' + get_option('optimization')
endif
compiler += get_option('b_lto') ? ['-flto'] : []
compiler += get_option('b_sanitize') != 'none' ? ['-fsanitize=' + get_option('b_sanitize')] : []
foreach flag : get_option('c_args') + ['-ffp-contract=off']
  compiler += flag.contains('/') or flag.contains('"') ? [] : [flag]
endforeach

executable(
  'cenn-bench',
  peer_sources + files(
    'harness/check.c',
    'harness/harness.cpp',
    'harness/pinning.c',
    'kernels/cases.c',
    'kernels/fixed.c',
    'kernels/operands.c',
    'kernels/packed.c',
    'kernels/rows.c',
    'main.c',
    'names.c',
    'plugin.c',
    'roofline/roofline.c',
    'solvers/committee.c',
    'solvers/gradient.c',
    'solvers/networks.c',
    'solvers/prediction.c',
    'solvers/settling.c',
    'solvers/simulation.c',
    'solvers/systems.c',
  ),
  c_args: peer_args + ['-DCENN_COMPILER="@0@"'.format(' '.join(compiler))],
  # From 1.8 on it warns of a time without a unit, and before that it refuses one with.
  cpp_args: '-DCENN_TIME_UNIT="@0@"'.format(google_benchmark.version().version_compare('>=1.8') ? 's' : ''),
  link_with: [tool_library, passes],
  dependencies: [tool_dependencies, google_benchmark, peer_dependencies, cc.find_library('dl', required: false)],
  install: true,
)
