library_sources += files(
  'checks.c',
  'cpu.c',
  'entry.c',
  'os.c',
  'pool.c',
  'quota.c',
  'status.c',
  'topology.c',
  'variants.c',
)
