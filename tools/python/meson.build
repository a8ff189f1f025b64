python = import('python').find_installation(required: features['python'], pure: false)
if not python.found()
  subdir_done()
endif

python_dependency = python.dependency(required: features['python'], include_type: 'system')
if not python_dependency.found() or not cc.has_header(
  'Python.h',
  dependencies: python_dependency,
  required: features['python'],
)
  subdir_done()
endif

# Under /usr/local, meson picks a folder that Debian's interpreter does not search.
searched = run_command(python, '-c', 'import sysconfig; print(sysconfig.get_path("platlib"))', check: true).stdout().strip()
is_ours_to_choose = not wheel and get_option('python.platlibdir') == '' and get_option('python.install_env') == 'prefix'
if is_ours_to_choose and searched.startswith(get_option('prefix') / 'lib')
  site = searched
else
  site = python.get_install_dir()
endif

install_data(
  'cenn/__init__.py',
  'cenn/_arguments.py',
  'cenn/_batches.py',
  'cenn/_classifier.py',
  'cenn/_committee.py',
  'cenn/_dynamics.py',
  'cenn/_estimators/__init__.py',
  'cenn/_estimators/base.py',
  'cenn/_estimators/calibration.py',
  'cenn/_estimators/cellular.py',
  'cenn/_estimators/madatron.py',
  'cenn/_fixed.py',
  'cenn/_images.py',
  'cenn/_interpreter.py',
  'cenn/_kernels.py',
  'cenn/_learning.py',
  'cenn/_library.py',
  'cenn/_models.py',
  'cenn/_native.pyi',
  'cenn/_network.py',
  'cenn/_planes.py',
  'cenn/_run.py',
  'cenn/_settle.py',
  'cenn/_simulator.py',
  'cenn/_templates.py',
  'cenn/_terms.py',
  'cenn/py.typed',
  'cenn/torch/__init__.py',
  'cenn/torch/_layers.py',
  'cenn/torch/_operators.py',
  install_dir: site,
  install_tag: 'python-runtime',
  preserve_path: true,
)

# One binary serves every Python from 3.11, whose limited API is the first with buffers. A
# free-threaded Python has no limited API, and gets a binary of its own.
is_free_threaded = python.get_variable('ABIFLAGS', '').contains('t')
is_limited = python.language_version().version_compare('>=3.11') and not is_free_threaded
# It holds its own copy of the library, which therefore is always found, and always matches.
shared_module(
  '_native',
  'native/arrays.c',
  'native/call.c',
  'native/committee.c',
  'native/dynamics.c',
  'native/files.c',
  'native/fixed.c',
  'native/kernels.c',
  'native/learning.c',
  'native/models.c',
  'native/module.c',
  'native/network.c',
  'native/settle.c',
  'native/terms.c',
  c_args: is_limited ? '-DPy_LIMITED_API=0x030b0000' : [],
  dependencies: [tool_dependencies, python_dependency.partial_dependency(compile_args: true, includes: true)],
  link_with: tool_library,
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  gnu_symbol_visibility: 'hidden',
  name_prefix: '',
  name_suffix: is_limited ? 'abi3.so' : python.get_variable('EXT_SUFFIX').substring(1),
  install: true,
  install_dir: site / 'cenn',
  install_tag: 'python-runtime',
)

if not wheel
  configure_file(
    input: 'cenn_plot.py',
    output: 'cenn-plot',
    configuration: {'PYTHON': python.full_path()},
    install_dir: get_option('bindir'),
    install_mode: 'rwxr-xr-x',
  )
endif
