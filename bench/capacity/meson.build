# The experiment behind `cenn capacity`, which is linked into the command.
capacity_sources = files('capacity.c', 'estimate.c', 'tiling.c')
