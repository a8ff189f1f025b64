if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  kernel_args += '-DCENN_COMPACT_KERNELS'
endif

kernel_libraries = []
foreach row : tables['kernels/builds.txt']
  if row[0] not in ['any', host_machine.cpu_family()]
    continue
  endif
  variant = row[2]
  flags = []
  foreach word : row
    flags += word.startswith('-') ? word : []
  endforeach
  foreach type : row[3].split(',')
    kernel_libraries += static_library(
      variant + '_' + type,
      source_groups[row[1]],
      c_args: library_args + kernel_args + flags + [
        '-DVARIANT=' + variant,
        '-DREAL_BITS=' + type.substring(1),
        '-DVECTOR_BYTES=' + row[4],
        '-DISA_HEADER="kernels/isa/@0@.h"'.format(variant),
      ],
      include_directories: internal_includes,
      dependencies: sleef,
      gnu_symbol_visibility: 'hidden',
      pic: true,
      override_options: library_options,
    )
  endforeach
endforeach
