project(
  'cenn',
  'c',
  version: '0.3.0',
  license: 'BSD-2-Clause',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=release',
    'warning_level=3',
    'default_library=both',
  ],
)

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
runtime = is_windows ? 'win32' : 'posix'

# The tables that CMakeLists.txt reads too, each as rows of words.
tables = {}
foreach name : ['sources.txt', 'flags.txt', 'kernels/builds.txt']
  rows = []
  foreach line : import('fs').read(name).split('\n')
    rows += line.strip() == '' or line.startswith('#') ? [] : [line.split()]
  endforeach
  tables += {name: rows}
endforeach
source_groups = {}
foreach row : tables['sources.txt']
  source_groups += {row[0]: source_groups.get(row[0], []) + files(row[1])}
endforeach

platform = [cc.get_id(), host_machine.cpu_family(), host_machine.system()]
kernel_args = []
foreach row : tables['flags.txt']
  holds = true
  foreach word : row
    holds = holds and word in platform + [row[0], 'kernels', 'optional']
  endforeach
  if not holds or ('optional' in row and not cc.has_argument(row[0]))
    continue
  elif 'kernels' in row
    kernel_args += row[0]
  else
    add_project_arguments(row[0], language: 'c')
  endif
endforeach
add_project_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla', language: 'c')

# A project that wraps this one gets the library alone unless it asks for more.
# Windows has the library and its tests, but not the programs.
wheel = get_option('wheel')
features = {}
foreach name : ['python', 'octave', 'images', 'tools', 'bench', 'tests']
  unwanted = meson.is_subproject() or (wheel and name not in ['python', 'images'])
  unwanted = unwanted or (is_windows and name != 'tests')
  features += {name: get_option(name).disable_auto_if(unwanted)}
endforeach

libm = cc.find_library('m', required: false)
threads = is_windows ? [] : dependency('threads')
# Version 4 drops the functions that give the same bits on every ISA.
sleef = dependency('sleef', version: '<4', required: get_option('sleef'), include_type: 'system')
hwloc = dependency('hwloc', version: '>=2.5', required: get_option('hwloc'))
library_dependencies = [libm, threads, sleef, hwloc]

public_includes = include_directories('include')
internal_includes = [public_includes, include_directories('.')]
library_args = [
  '-DCENN_VERSION="@0@"'.format(meson.project_version()),
  '-DCENN_HAVE_SLEEF=@0@'.format(sleef.found().to_int()),
  '-DCENN_HAVE_HWLOC=@0@'.format(hwloc.found().to_int()),
]
if is_windows and get_option('default_library') != 'static'
  library_args += '-DCENN_BUILDING_DLL'
endif

# A subproject takes its parent's build type, and meson's default is -O0 with debug information.
library_options = meson.is_subproject() ? ['optimization=3', 'debug=false'] : []

subdir('kernels')

libcenn = library(
  'cenn',
  source_groups['common'] + source_groups[runtime],
  c_args: library_args,
  include_directories: internal_includes,
  link_whole: kernel_libraries,
  dependencies: library_dependencies,
  link_args: is_windows ? ['-static-libgcc'] : [], # so that the DLL needs no other beside it
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  override_options: library_options,
  install: not wheel,
)
cenn_dep = declare_dependency(include_directories: public_includes, link_with: libcenn)
meson.override_dependency('cenn', cenn_dep)

if not wheel
  install_subdir('include/cenn', install_dir: get_option('includedir'))
  import('pkgconfig').generate(
    libcenn,
    description: 'Vectorised kernels for cellular neural networks',
  )
  subdir('tools/packaging')
endif

# The programs take the objects themselves: they reach hidden symbols, and run from any prefix.
internal_libraries = kernel_libraries + static_library(
  'cenn_internal',
  objects: libcenn.extract_all_objects(recursive: false),
  pic: true,
)
cenn_internal = declare_dependency(
  compile_args: library_args,
  include_directories: internal_includes,
  link_with: internal_libraries,
  dependencies: library_dependencies,
)

subdir('bench/capacity')
subdir('bench/profile')
subdir('tools')
subdir('tools/octave')
subdir('bench')
subdir('tests')
