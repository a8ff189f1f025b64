# These run cenn-bench and judge its results. They are linked into the command, for `cenn profile`.
profile_sources = files(
  'compare.c',
  'families.c',
  'file.c',
  'plan.c',
  'profile.c',
  'records.c',
  'report.c',
  'rounds.c',
  'table.c',
)
