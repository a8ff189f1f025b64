function code = matcnn_query(name, workspace)
%MATCNN_QUERY An expression that collects the variables of a MatCNN template.
%   WORKSPACE lists the names of the user's variables. Evaluated among them,
%   CODE gives a cell array with a row {name, value} for each part of NAME.
%   Each public function must do that itself, as evalin only reaches its caller.

code = '';
for suffix = {'_A', '_B', '_I', '_Aa', '_a', '_Bb', '_b', '_Dd', '_d'}
    part = [char(name) suffix{1}];
    if any(strcmp(part, workspace))
        code = [code '''' part ''', {' part '}; ']; %#ok<AGROW>
    end
end
code = ['[' code '{}]'];
end
