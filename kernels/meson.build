shared_kernel_sources = files('plane/backward/boundary.c', 'table.c')
scalar_kernel_sources = shared_kernel_sources + files(
  'scalar/backward.c',
  'scalar/bits.c',
  'scalar/forward.c',
  'scalar/maps.c',
  'scalar/matrix.c',
  'scalar/packed.c',
  'scalar/peak.c',
  'scalar/reduce.c',
)
vector_kernel_sources = shared_kernel_sources + files(
  'bits/pictures.c',
  'bits/rule.c',
  'packed/changes.c',
  'packed/euler.c',
  'packed/evolve.c',
  'packed/layer.c',
  'packed/pack.c',
  'packed/tap_sums.c',
  'packed/terms.c',
  'packed/uncoupled.c',
  'plane/backward/backward.c',
  'plane/backward/small.c',
  'plane/core/maps.c',
  'plane/core/matrix.c',
  'plane/core/order.c',
  'plane/core/peak.c',
  'plane/core/reduce.c',
  'plane/forward/flat.c',
  'plane/forward/forward.c',
  'plane/forward/sweep.c',
  'plane/template/pass.c',
)

# Name: the flags that only its own files get. dispatch/cpu/variants.c checks for the same features.
variants = {'scalar': []}
if host_machine.cpu_family() == 'x86_64'
  variants += {
    'scalar_fma': ['-mfma'],
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mfma'],
  }
elif host_machine.cpu_family() == 'aarch64'
  variants += {'neon': []}
endif

# Of a packed cell: one vector, or a few lanes for the scalar variants.
cell_bytes = {'avx2': 32, 'avx512': 64}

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
foreach variant, flags : variants
  is_scalar = variant.startswith('scalar')
  foreach bits : ['32', '64']
    kernel_libraries += static_library(
      '@0@_f@1@'.format(variant, bits),
      is_scalar ? scalar_kernel_sources : vector_kernel_sources,
      c_args: library_args + kernel_args + flags + [
        '-DVARIANT=' + variant,
        '-DREAL_BITS=' + bits,
        '-DCELL_BYTES=@0@'.format(cell_bytes.get(variant, 16)),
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

library_sources = files('fpmode.c')
