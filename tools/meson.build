subdir('python')

tool_dependencies = [
  dependency('jansson', version: '>=2.13', required: features['tools']),
  dependency('libarchive', required: features['tools']),
]
foreach needed : tool_dependencies
  if not needed.found()
    subdir_done()
  endif
endforeach

command_sources = files(
  'cli/capacity.c',
  'cli/committee.c',
  'cli/data_options.c',
  'cli/digits.c',
  'cli/eval.c',
  'cli/info.c',
  'cli/input_options.c',
  'cli/main.c',
  'cli/merge.c',
  'cli/method_options.c',
  'cli/options.c',
  'cli/predict.c',
  'cli/profile.c',
  'cli/report.c',
  'cli/sweep.c',
  'cli/sweep_table.c',
  'cli/task_options.c',
  'cli/train.c',
  'cli/training_options.c',
  'cli/training_run.c',
)
tool_sources = files(
  'classifier/ink.c',
  'classifier/scoring.c',
  'classifier/study.c',
  'committee/capacity.c',
  'committee/descent.c',
  'committee/estimate.c',
  'committee/features.c',
  'committee/least_action.c',
  'committee/method.c',
  'committee/model.c',
  'committee/tiling.c',
  'formats/checkpoint.c',
  'formats/collector.c',
  'formats/dataset.c',
  'formats/document.c',
  'formats/error.c',
  'formats/idx.c',
  'formats/input.c',
  'formats/label.c',
  'formats/libsvm.c',
  'formats/model.c',
  'formats/output.c',
  'formats/pieces.c',
  'formats/record.c',
  'formats/resample.c',
  'formats/setting.c',
  'formats/table.c',
  'profile/compare.c',
  'profile/file.c',
  'profile/plan.c',
  'profile/profile.c',
  'profile/rounds.c',
  'profile/tables.c',
)

# Apart, because Debian cannot install libnetpbm-dev for two architectures, as a cross build needs.
png = dependency('libpng', required: features['images'], include_type: 'system')
netpbm = cc.find_library('netpbm', has_headers: 'netpbm/pam.h', required: features['images'])
have_images = png.found() and netpbm.found()
if have_images
  tool_dependencies += [png, netpbm]
  command_sources += files('cli/draw.c', 'cli/run.c', 'cli/templates.c')
  tool_sources += files(
    'classifier/drawing.c',
    'classifier/scan.c',
    'formats/builtin_templates.c',
    'formats/image.c',
    'formats/netpbm.c',
    'formats/png.c',
    'formats/template_file.c',
  )
endif

tool_dependencies += [
  cenn_internal,
  declare_dependency(compile_args: '-DCENN_HAVE_IMAGES=@0@'.format(have_images.to_int())),
]
tool_library = static_library('tools', tool_sources, dependencies: tool_dependencies)
executable(
  'cenn',
  command_sources,
  link_with: tool_library,
  dependencies: tool_dependencies,
  install: true,
)
install_man('../docs/cenn.1')
