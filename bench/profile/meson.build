# These run cenn-bench and judge its results. They are linked into the command, for `cenn profile`.
profile_sources = files('compare.c', 'file.c', 'plan.c', 'profile.c', 'rounds.c', 'tables.c')
