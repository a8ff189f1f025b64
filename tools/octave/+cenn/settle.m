function [y, way] = settle(template, u, varargin)
%SETTLE The picture that a template settles to, usually without integration.
%   Y = cenn.settle(TEMPLATE, U, ...) is the output of cenn.run, to within an
%   8-bit level, and takes the same arguments. Uncoupled templates, one-way
%   waves, rank filters and the classic DT-CNN are solved directly. A rank
%   filter is exact here, where cenn.run may overshoot by two levels.
%
%   Y has the type of U. In a logical picture, true is white.
%
%   [Y, WAY] = cenn.settle(...) also says how Y was found: 'closed-form',
%   'wave', 'rank', 'bit-steps' or 'integration'.
%
%   Example:
%     ring = false(5);  ring(2:4, 2:4) = true;  ring(3, 3) = false;
%     [y, way] = cenn.settle('hole-fill', ~ring);   % objects must be black
%     assert(nnz(~y) == 9 && strcmp(way, 'wave'))
%
%   See also cenn.run, cenn.template.

if nargin < 2
    error('cenn:usage', 'usage: cenn.settle(template, u, ...)');
end
if cenn.internal.may_be_matcnn(template)
    query = cenn.internal.matcnn_query(template, evalin('caller', 'who'));
    template = cenn.internal.from_matcnn(template, evalin('caller', query));
end
[y, way] = cenn.internal.libcenn('settle', template, u, varargin);
end
