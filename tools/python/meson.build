python = import('python').find_installation(required: features['python'], pure: false)
if not python.found()
  subdir_done()
endif

python.install_sources(
  files(
    'cenn/__init__.py',
    'cenn/_callbacks.py',
    'cenn/_classifier.py',
    'cenn/_committee.py',
    'cenn/_dynamics.py',
    'cenn/_kernels.py',
    'cenn/_library.py',
    'cenn/_planes.py',
    'cenn/py.typed',
  ),
  subdir: 'cenn',
)

# The package's own copy of the library: it is found wherever the package is, and always matches.
shared_module(
  'cenn-python',
  link_whole: internal_libraries,
  dependencies: library_dependencies,
  name_suffix: 'so',
  install: true,
  install_dir: python.get_install_dir(subdir: 'cenn'),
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
