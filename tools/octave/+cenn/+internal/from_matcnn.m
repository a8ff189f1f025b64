function t = from_matcnn(name, variables)
%FROM_MATCNN The template that VARIABLES define, or NAME itself if there are none.
%   VARIABLES comes from the code of matcnn_query. They are written out as a
%   MatCNN library, and so are read just as such a file is.

if isempty(variables)
    t = name;
    return
end
lines = cellfun(@assignment, variables(:, 1), variables(:, 2), 'UniformOutput', false);
t = cenn.internal.libcenn('parse_matcnn', name, [lines{:}], variables(:, 1));
t.name = char(name);
end

function line = assignment(name, value)
if ~(isnumeric(value) || islogical(value)) || ~isreal(value) || ~ismatrix(value)
    error('cenn:type', '%s must be a real matrix', name);
elseif ~all(isfinite(value(:)))
    error('cenn:notFinite', '%s must be finite', name);
elseif isempty(value)
    line = sprintf('%s = [];\n', name);
else
    line = sprintf('%s = %s;\n', name, mat2str(full(double(value)), 17));
end
end
