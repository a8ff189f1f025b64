cmocka = dependency('cmocka', required: is_windows ? false : features['tests'])
if is_windows and not cmocka.found()
  cmocka = declare_dependency(
    link_with: static_library('cmocka', 'support/win32/cmocka.c', include_directories: internal_includes, build_by_default: false),
    include_directories: 'support/win32',
  )
endif
if features['tests'].disabled() or not cmocka.found()
  subdir_done()
endif

# The AVX-512 sources once more, with standin/immintrin.h in place of the compiler's.
# It needs an fma() that rounds once, which MinGW's does not.
standin = []
foreach bits : is_windows ? [] : ['32', '64']
  standin += static_library(
    'standin_f' + bits,
    source_groups['vector'],
    c_args: library_args + [
      '-DCENN_COMPACT_KERNELS',
      '-DFP_FAST_FMA=1', # through libm
      '-Wno-psabi', # only static functions pass the wide vectors of isa/words.h
      '-DVARIANT=standin',
      '-DREAL_BITS=' + bits,
      '-DVECTOR_BYTES=64',
      '-DISA_HEADER="kernels/isa/avx512.h"',
    ],
    include_directories: [include_directories('kernels/standin'), internal_includes],
    override_options: get_option('optimization') == '0' ? [] : 'optimization=1', # builds 4× as fast
  )
endforeach
# Likewise the builds of the 8-bit layer that qemu cannot run: [vector bytes, HAVE_DOT].
foreach name, build : {'avx2_vnni': [32, 1], 'avx512': [64, 0], 'avx512_vnni': [64, 1]}
  standin += static_library(
    'standin_i8_' + name,
    source_groups['fixed_vector'],
    c_args: [
      '-DCENN_COMPACT_KERNELS',
      '-Wno-psabi',
      '-DVARIANT=standin_' + name,
      '-DVECTOR_BYTES=@0@'.format(build[0]),
      '-DHAVE_DOT=@0@'.format(build[1]),
    ],
    include_directories: [include_directories('kernels/standin/bytes'), internal_includes],
  )
endforeach

test_programs = {
  'differential': files('kernels/bits.c', 'kernels/channels.c', 'kernels/differential.c', 'kernels/fixed.c', 'kernels/oracle.c', 'kernels/packed.c', 'kernels/packed_layer.c', 'kernels/scenario.c'),
  'entry': files('dispatch/entry.c'),
  'fixed': files('solvers/fixed.c'),
  'machine': files('dispatch/machine.c'),
  'threads': files('dispatch/threads.c'),
  'classifier': files('solvers/classifier.c'),
  'networks': files('solvers/networks.c'),
  'batches': files('solvers/batches.c'),
  'channels': files('solvers/channels.c'),
  'committee': files('solvers/committee.c'),
  'gradients': files('solvers/gradients.c'),
  'settle': files('solvers/settle.c'),
  'dynamics': files('solvers/dynamics.c'),
  'simulator': files('solvers/simulator.c'),
  'templates': files('solvers/templates.c'),
  'stability': files('solvers/stability.c'),
  'terms': files('solvers/terms.c'),
}
if not is_windows
  test_programs += {'posix': files('dispatch/posix.c')}
endif
wrapped = ['malloc', 'calloc', 'free', 'cenn_os_aligned_alloc', 'cenn_os_aligned_free', 'cenn_thread_start']
wraps = {'faults': '-Wl,--wrap=' + ',--wrap='.join(wrapped)}
if cc.has_link_argument('-Wl,--wrap=any_name')
  test_programs += {'faults': files('solvers/faults.c')}
endif
# Too slow unless the kernels run at full speed.
instrumented = get_option('b_sanitize') != 'none' or get_option('b_coverage')
if host_machine.system() == 'linux' and not (meson.is_cross_build() or instrumented or get_option('debug'))
  test_programs += {'large': files('dispatch/large.c'), 'streaming': files('dispatch/streaming.c')}
endif

test_args = ['-DTESTS_DIR="@0@"'.format(meson.current_source_dir().replace('\\', '/'))]
test_args += is_windows ? ['-D_USE_MATH_DEFINES'] : ['-DWITH_STANDIN']
guarded = static_library('guarded', 'support/guarded.c', 'support' / runtime / 'pages.c', dependencies: [cenn_internal, cmocka])
foreach name, sources : test_programs
  program = executable(
    name,
    sources,
    c_args: test_args,
    dependencies: [cenn_internal, cmocka],
    link_args: wraps.get(name, []),
    link_with: [guarded, name == 'differential' ? standin : []],
  )
  foreach arguments : name == 'differential' ? [['0'], ['1']] : [[]]
    test(
      ' '.join([name] + arguments),
      program,
      args: arguments,
      env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
      protocol: 'tap',
      timeout: 600,
    )
  endforeach
endforeach

if is_variable('tool_library') and cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  subdir('fuzz')
  if is_variable('python_dependency') and python_dependency.found()
    embedded = python.dependency(embed: true, include_type: 'system')
    executable('sanitized-python', 'support/sanitized_python.c', dependencies: embedded, export_dynamic: true)
  endif
endif
if cc.has_function('__libc_malloc')
  shared_module('failing_malloc', 'support/failing_malloc.c', override_options: 'b_sanitize=none')
endif
if is_variable('mex_includes') and cc.has_function('mallinfo2')
  shared_module(
    'heap_bytes',
    'octave/heap_bytes.c',
    include_directories: mex_includes,
    name_prefix: '',
    name_suffix: 'mex',
  )
endif
