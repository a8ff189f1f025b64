cmake = import('cmake')
cmake.write_basic_package_version_file(
  name: 'cenn',
  version: meson.project_version(),
  compatibility: 'SameMajorVersion',
)

static_needs = ['m', 'pthread']
foreach name, needed : {'sleef': sleef, 'hwloc': hwloc}
  static_needs += needed.found() ? [name] : []
endforeach

# Written out, since meson's cmake module exports no targets.
configure_file(
  input: 'cennConfig.cmake.in',
  output: 'cennConfig.cmake',
  configuration: {
    'LIBDIR': get_option('prefix') / get_option('libdir'),
    'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    'STATIC_NEEDS': ';'.join(static_needs),
  },
  format: 'cmake@',
  install_dir: get_option('libdir') / 'cmake/cenn',
)
