function [y, x, outcome] = run(template, u, varargin)
%RUN Run a template on a picture.
%   Y = cenn.run(TEMPLATE, U) is the output at the template's end time, or
%   once the network has settled. TEMPLATE is a built-in name, a file, the
%   NAME of MatCNN's variables in your workspace, or a struct: see
%   cenn.template.
%
%   In U, black is +1 and white is -1. A logical U is read as imread gives
%   it, with true for white. Y is single if U is, and otherwise double. With
%   several layers, Y(:, :, m) is the output of layer m.
%
%   [Y, X, OUTCOME] = cenn.run(...) also gives the state, and a struct with
%   time, settled, steps and step.
%
%   cenn.run(..., NAME, VALUE) replaces any field of the template, such as
%   'time', 'step', 'method', 'boundary' or 'z'. Here 'state' may also be a
%   picture, or have a page for each layer. The other options are:
%     'bias_map'      a matrix that is added to the first layer's z
%     'frozen'        cells keep their state where this matrix is not 0
%     'max_time'      when to give up on settling (default: once the run
%                     looks periodic, or at 1000 + 2 * numel(U))
%     'tolerance'     settled means that every |dx/dt| is below it (1e-4)
%     'rtol', 'atol'  the error allowed in a step of 'rk45' (1e-3, 1e-6)
%     'threads'       default 1; 0 takes every CPU
%
%   Example:
%     u = -ones(5);  u(2:4, 2:4) = 1;  u(3, 3) = -1;   % a ring
%     [y, x, outcome] = cenn.run('hole-fill', u);
%     assert(y(3, 3) == 1 && outcome.settled)
%     y = cenn.run('diffuse', u, 'time', 2, 'boundary', 'periodic');
%     assert(abs(sum(y(:)) - sum(u(:))) < 1e-9)
%
%   See also cenn.settle, cenn.template.

if nargin < 2
    error('cenn:usage', 'usage: cenn.run(template, u, ...)');
end
if cenn.internal.may_be_matcnn(template)
    query = cenn.internal.matcnn_query(template, evalin('caller', 'who'));
    template = cenn.internal.from_matcnn(template, evalin('caller', query));
end
[y, x, outcome] = cenn.internal.libcenn('run', template, u, varargin);
end
