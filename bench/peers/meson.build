# Each rival is optional, and what is found is compiled for this CPU alone.
peer_sources = files('contest.c', 'fixed_contest.c')
peer_args = ['-DCENN_HAVE_PEERS=@0@'.format(get_option('peers').to_int())]
peer_dependencies = []
if not get_option('peers')
  subdir_done()
endif

# -ffast-math lets sums and fminf vectorise. Compilers hold back from AVX-512 unless asked.
native = ['-O3', '-march=native', '-ffast-math', '-ffp-contract=fast']
native += cc.get_supported_arguments('-mprefer-vector-width=512')
peer_dependencies += declare_dependency(
  link_with: static_library(
    'plain',
    files('plain/committee.c', 'plain/euler.c', 'plain/layer.c', 'plain/systems.c'),
    c_args: native,
    include_directories: internal_includes,
  ),
)
foreach bits : ['32', '64']
  peer_dependencies += declare_dependency(
    link_with: static_library(
      'plain_f' + bits,
      'plain/derivative.c',
      c_args: [native, '-DREAL_BITS=' + bits],
      include_directories: internal_includes,
    ),
  )
endforeach
peer_args += '-DPEER_' + cc.get_id().to_upper()

other_name = cc.get_id() == 'gcc' ? 'clang' : 'gcc'
other_compiler = find_program(other_name, required: false)
if other_compiler.found()
  peer_sources += custom_target(
    input: 'plain/layer.c',
    output: 'plain_layer.o',
    depend_files: 'peer.h',
    command: [other_compiler, native, '-fPIC', '-I', meson.project_source_root(), '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  peer_args += '-DPEER_' + other_name.to_upper()
endif

# Debian has OpenCV's .pc file only with all of its modules, and none for the others.
cpp = meson.get_compiler('cpp')
fs = import('fs')
prefix = get_option('peers_prefix')
libraries = [
  ['onednn', 'include', 'dnnl.hpp', ['dnnl']],
  ['xnnpack', 'include', 'xnnpack.h', ['XNNPACK']],
  ['opencv', 'include/opencv5', 'opencv2/imgproc.hpp', ['opencv_imgproc', 'opencv_core']],
  ['opencv', 'include/opencv4', 'opencv2/imgproc.hpp', ['opencv_imgproc', 'opencv_core']],
]
foreach entry : libraries
  home = fs.exists(prefix / entry[1] / entry[2]) ? prefix : '/usr'
  if fs.exists(home / entry[1] / entry[2]) and '-DPEER_' + entry[0].to_upper() not in peer_args
    needed = []
    foreach name : entry[3]
      needed += cpp.find_library(name, dirs: home / 'lib')
    endforeach
    peer_dependencies += declare_dependency(
      link_with: static_library(
        entry[0],
        entry[0] + '.cpp',
        cpp_args: ['-isystem', home / entry[1]],
        include_directories: internal_includes,
      ),
      dependencies: needed,
      link_args: '-Wl,--allow-shlib-undefined', # another prefix brings its own libstdc++
    )
    peer_args += '-DPEER_' + entry[0].to_upper()
  endif
endforeach

foreach version : ['14', '17', '19']
  halide = cpp.find_library('Halide' + version, required: false)
  if halide.found()
    headers = ['-isystem', '/usr/include/halide' + version]
    generator = executable('halide_generator', 'halide_generator.cpp', cpp_args: headers, dependencies: halide, override_options: 'optimization=0')
    peer_sources += files('halide.c')
    foreach form : [['3', '1'], ['5', '1'], ['5', '2']]
      peer_sources += custom_target(
        output: 'halide_k' + '_'.join(form) + '.o',
        command: [generator, form, '@OUTPUT@'],
      )
    endforeach
    peer_args += headers + ['-DPEER_HALIDE', '-DHALIDE_VERSION="@0@"'.format(version)]
    break
  endif
endforeach
