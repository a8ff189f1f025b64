function answer = may_be_matcnn(source)
%MAY_BE_MATCNN Whether SOURCE could be the NAME of variables such as NAME_A.
%   A built-in's own name cannot, so that a variable which happens to be called
%   threshold_A does not change what 'threshold' does.

answer = isrow(source) && isvarname(source) ...
         && ~any(strcmp(source, cenn.internal.libcenn('list_builtins')));
end
