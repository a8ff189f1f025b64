library_sources += files(
  'api/checks.c',
  'api/entry.c',
  'api/status.c',
  'cpu/cpu.c',
  'cpu/variants.c',
  'runtime/kept_pool.c',
  'runtime/os.c',
  'runtime/pool.c',
  'runtime/quota.c',
  'runtime/topology.c',
)
