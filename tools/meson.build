# The command and the Python package share the readers, and so the libraries behind them.
asker = (features['tools'].disabled() or features['python'].enabled()) ? 'python' : 'tools'
tool_dependencies = [
  dependency('jansson', version: '>=2.13', required: features[asker]),
  dependency('libarchive', required: features[asker]),
  dependency('libzstd', required: features[asker]),
  dependency('zlib', required: features[asker]),
  cc.find_library('csv', has_headers: 'csv.h', required: features[asker]),
]
foreach needed : tool_dependencies
  if not needed.found()
    subdir_done()
  endif
endforeach

command_sources = capacity_sources + files(
  'cenn/classifier/drawing.c',
  'cenn/classifier/scan.c',
  'cenn/classifier/scoring.c',
  'cenn/commands/capacity.c',
  'cenn/commands/committee.c',
  'cenn/commands/digits.c',
  'cenn/commands/draw.c',
  'cenn/commands/eval.c',
  'cenn/commands/info.c',
  'cenn/commands/learn.c',
  'cenn/commands/merge.c',
  'cenn/commands/predict.c',
  'cenn/commands/profile.c',
  'cenn/commands/run.c',
  'cenn/commands/sweep.c',
  'cenn/commands/templates.c',
  'cenn/commands/train.c',
  'cenn/interrupt.c',
  'cenn/jobs/job.c',
  'cenn/jobs/sitting.c',
  'cenn/jobs/sweep_table.c',
  'cenn/main.c',
  'cenn/options/data_options.c',
  'cenn/options/input_options.c',
  'cenn/options/list.c',
  'cenn/options/options.c',
  'cenn/report.c',
  'cenn/run/direct.c',
  'cenn/run/planes.c',
  'cenn/run/request.c',
  'cenn/run/writer.c',
)
tool_sources = profile_sources + files(
  'cenn/jobs/checkpoint.c',
  'cenn/jobs/pieces.c',
  'formats/array.c',
  'formats/data/arrays.c',
  'formats/data/collector.c',
  'formats/data/columns.c',
  'formats/data/dataset.c',
  'formats/data/label_file.c',
  'formats/data/libsvm.c',
  'formats/data/pictures.c',
  'formats/data/table.c',
  'formats/error.c',
  'formats/image/bmp.c',
  'formats/image/image.c',
  'formats/image/pixels.c',
  'formats/image/pnm.c',
  'formats/image/resample.c',
  'formats/input.c',
  'formats/json/document.c',
  'formats/json/label.c',
  'formats/json/template.c',
  'formats/messages.c',
  'formats/output.c',
  'formats/setting.c',
  'formats/table/heading.c',
  'formats/table/lines.c',
  'formats/table/numbers.c',
  'formats/table/record.c',
  'formats/template.c',
  'formats/unpack.c',
  'models/classifier/ink.c',
  'models/classifier/model.c',
  'models/classifier/study.c',
  'models/classifier/training.c',
  'models/committee/classes.c',
  'models/committee/features.c',
  'models/committee/method.c',
  'models/committee/model.c',
  'models/committee/patterns.c',
  'models/committee/task.c',
)

# Version 4.5 of libtiff is the first in which a file can have its own error handlers.
codecs = [
  dependency('spng', version: '>=0.7', required: features['images'], include_type: 'system'),
  dependency('libturbojpeg', version: '>=2.0', required: features['images']),
  dependency('libtiff-4', version: '>=4.5', required: features['images'], include_type: 'system'),
]
if codecs[0].found() and codecs[1].found() and codecs[2].found()
  tool_sources += files('formats/image/jpeg.c', 'formats/image/png.c', 'formats/image/tiff.c')
  tool_dependencies += codecs
else
  tool_sources += files('formats/image/no_codecs.c')
endif

tool_dependencies += [cenn_internal, cc.find_library('dl', required: false)]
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
