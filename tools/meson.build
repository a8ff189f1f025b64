# The command and the Python package share the readers, and so the libraries behind them.
asker = (features['tools'].disabled() or features['python'].enabled()) ? 'python' : 'tools'
tool_dependencies = [
  dependency('jansson', version: '>=2.13', required: features[asker]),
  dependency('libarchive', required: features[asker]),
]
foreach needed : tool_dependencies
  if not needed.found()
    subdir_done()
  endif
endforeach

command_sources = files(
  'cenn/commands/capacity.c',
  'cenn/commands/committee.c',
  'cenn/commands/digits.c',
  'cenn/commands/eval.c',
  'cenn/commands/info.c',
  'cenn/commands/merge.c',
  'cenn/commands/predict.c',
  'cenn/commands/profile.c',
  'cenn/commands/sweep.c',
  'cenn/commands/train.c',
  'cenn/main.c',
  'cenn/options/input_options.c',
  'cenn/report.c',
  'cenn/sweep_table.c',
  'cenn/training_run.c',
)
tool_sources = files(
  'cenn/classifier/ink.c',
  'cenn/classifier/scoring.c',
  'cenn/classifier/study.c',
  'cenn/committee/capacity.c',
  'cenn/committee/classes.c',
  'cenn/committee/estimate.c',
  'cenn/committee/features.c',
  'cenn/committee/method.c',
  'cenn/committee/model.c',
  'cenn/committee/rivals/descent.c',
  'cenn/committee/rivals/least_action.c',
  'cenn/committee/rivals/tiling.c',
  'cenn/committee/task.c',
  'cenn/options/data_options.c',
  'cenn/options/method_options.c',
  'cenn/options/options.c',
  'cenn/options/task_options.c',
  'cenn/options/training_options.c',
  'cenn/profile/compare.c',
  'cenn/profile/file.c',
  'cenn/profile/plan.c',
  'cenn/profile/profile.c',
  'cenn/profile/rounds.c',
  'cenn/profile/tables.c',
  'formats/data/collector.c',
  'formats/data/dataset.c',
  'formats/data/idx.c',
  'formats/data/libsvm.c',
  'formats/data/record.c',
  'formats/data/table.c',
  'formats/error.c',
  'formats/image/resample.c',
  'formats/input.c',
  'formats/json/checkpoint.c',
  'formats/json/document.c',
  'formats/json/label.c',
  'formats/json/model.c',
  'formats/json/pieces.c',
  'formats/output.c',
  'formats/setting.c',
  'formats/template/builtin_templates.c',
  'formats/template/template_file.c',
  'formats/template/template_writer.c',
)

# Apart, because Debian cannot install libnetpbm-dev for two architectures, as a cross build needs.
png = dependency('libpng', required: features['images'], include_type: 'system')
netpbm = cc.find_library('netpbm', has_headers: 'netpbm/pam.h', required: features['images'])
have_images = png.found() and netpbm.found()
if have_images
  tool_dependencies += [png, netpbm]
  command_sources += files('cenn/commands/draw.c', 'cenn/commands/run.c', 'cenn/commands/templates.c')
  tool_sources += files(
    'cenn/classifier/drawing.c',
    'cenn/classifier/scan.c',
    'formats/image/image.c',
    'formats/image/netpbm.c',
    'formats/image/pixels.c',
    'formats/image/png.c',
  )
endif

tool_dependencies += [
  cenn_internal,
  declare_dependency(compile_args: '-DCENN_HAVE_IMAGES=@0@'.format(have_images.to_int())),
]
tool_library = static_library(
  'tools',
  tool_sources,
  dependencies: tool_dependencies,
  gnu_symbol_visibility: 'hidden', # or in Python's process, warn() would be libc's
)
subdir('python')
if features['tools'].disabled()
  subdir_done()
endif

# Named here, since a meson.build in cenn/ would make a folder where the program is built.
executable(
  'cenn',
  command_sources,
  link_with: tool_library,
  dependencies: tool_dependencies,
  install: true,
)
install_man('../docs/cenn.1')
