# Version 10 changed how a MEX file is linked, so that is left to Octave's own `mex` command.
octave = dependency(
  'octinterp',
  version: ['>=6', '<10'],
  method: 'pkg-config',
  required: features['octave'],
)
octave_config = find_program('octave-config', required: features['octave'])
if not octave.found() or not octave_config.found()
  subdir_done()
endif

# pkg-config only gives the folder above mex.h.
mex_folder = run_command(octave_config, '-p', 'OCTINCLUDEDIR', check: true).stdout().strip()
mex_includes = include_directories(mex_folder, is_system: true)
octave_folder = get_option('libdir') / 'cenn/octave'
install_subdir('+cenn', install_dir: octave_folder, install_tag: 'octave')

# It holds its own copy of the library, which therefore is always found, and always matches.
shared_module(
  'libcenn', # Octave starts each message with this name
  'native/arguments.c',
  'native/arrays.c',
  'native/gateway.c',
  'native/interrupt.c',
  'native/kernels.c',
  'native/learning.c',
  'native/runs.c',
  'native/templates.c',
  'native/terms.c',
  include_directories: [public_includes, mex_includes],
  dependencies: library_dependencies,
  link_with: internal_libraries,
  # Neither the library's names nor this file's may be mistaken for those of Octave's own process.
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic'),
  name_prefix: '',
  name_suffix: 'mex',
  install: true,
  install_dir: octave_folder / '+cenn/+internal',
  install_tag: 'octave',
)
