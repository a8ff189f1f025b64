# The kernels vectorise by hand, and the scalar variant should live up to its name.
kernel_args = cc.get_supported_arguments('-fno-tree-vectorize', '-fno-tree-slp-vectorize')
# Left on, these gcc passes make blocks spill, by copying sums where a loop ends or by hoisting all
# of a column's loads. bench/inner_loops.py shows it.
if cc.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64'
  kernel_args += '-fno-tree-ch'
  # These two copy a sum to a new register at every few multiply-adds.
  kernel_args += ['-fno-gcse', '-fno-forward-propagate']
  # This one turns addresses with a scaled index into chains of additions.
  kernel_args += '-fno-tree-slsr'
  # Parking integers in vector registers takes slots from the FMAs; the stack takes none.
  kernel_args += cc.get_supported_arguments('-mtune-ctrl=^inter_unit_moves_to_vec,^inter_unit_moves_from_vec')
elif cc.get_id() == 'gcc'
  kernel_args += ['-fno-schedule-insns', '-fno-code-hoisting']
  # Or the structs that describe a block are copied about in memory, constant though they are.
  kernel_args += '--param=sra-max-scalarization-size-Ospeed=256'
endif
if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  kernel_args += '-DCENN_COMPACT_KERNELS'
endif

# A subproject takes its parent's build type, and meson's default is -O0.
kernel_options = meson.is_subproject() ? ['optimization=3'] : []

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
        '-DCELL_BYTES=' + row[4],
        '-DISA_HEADER="kernels/isa/@0@.h"'.format(variant),
      ],
      include_directories: internal_includes,
      dependencies: sleef,
      gnu_symbol_visibility: 'hidden',
      pic: true,
      override_options: kernel_options,
    )
  endforeach
endforeach
