% Bad input gets an error with an identifier.
for row = bad_calls()'
  [id, part, call] = row{:};
  caught = struct('identifier', 'no error', 'message', '');
  try
    call();
  catch caught
  end
  assert(strcmp(caught.identifier, ['cenn:' id]) && any(strfind(caught.message, part)),
         '%s: %s: %s', func2str(call), caught.identifier, caught.message)
end
