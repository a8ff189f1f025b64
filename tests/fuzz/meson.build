# tools/audit adds the instrumentation that guides the search. Without it, this replays the seeds.
fuzz_link_args = ['-fsanitize=fuzzer']
foreach name : ['calloc', 'realloc', 'strdup', 'free', 'input_open', 'input_close', 'image_next']
  fuzz_link_args += '-Wl,--wrap=' + name
endforeach
fuzz = executable(
  'fuzz',
  files('readers.c', 'refusal.c'),
  link_args: fuzz_link_args,
  link_with: tool_library,
  dependencies: tool_dependencies,
)
seeds = {'document': '../compatibility/v1'}
foreach parser : ['table', 'libsvm', 'idx', 'npy', 'pnm', 'picture', 'template', 'matcnn', 'setting', 'document']
  test(
    'fuzz ' + parser,
    fuzz,
    args: ['-runs=0', '-close_fd_mask=2', meson.current_source_dir() / seeds.get(parser, 'seeds' / parser)],
    env: {'CENN_FUZZ': parser},
  )
endforeach
