static_needs = is_windows ? [] : ['m', 'pthread']
foreach name, needed : {'sleef': sleef, 'hwloc': hwloc}
  static_needs += needed.found() ? [name] : []
endforeach

# Written out, since meson's cmake module exports no targets, and needs CMake to be installed.
foreach name : ['cennConfig.cmake', 'cennConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'BINDIR': get_option('prefix') / get_option('bindir'),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'STATIC_NEEDS': ';'.join(static_needs),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/cenn',
  )
endforeach
