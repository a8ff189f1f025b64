function y_next = layer_forward(y, u, A, B, b, varargin)
%LAYER_FORWARD One layer of a discrete-time network.
%   Y_NEXT = cenn.layer_forward(Y, U, A, B, b) is the piecewise-linear output
%   of filter2(A, Y) + filter2(B, U) + b. A and B have the same size.
%
%   Options, as names and values:
%     'slope'     the output's slope beyond -1 and 1 (default 0.01); 0 clamps
%     'boundary'  what lies outside Y and U, as for cenn.correlate
%
%   Example:
%     y = cenn.layer_forward([0 0.5], [0.25 1], 1, 2, 0, 'slope', 0);
%     assert(isequal(y, [0.5 1]))
%
%   See also cenn.layer_backward, cenn.correlate.

if nargin < 5
    error('cenn:usage', 'usage: cenn.layer_forward(y, u, A, B, b, ...)');
end
y_next = cenn.internal.libcenn('layer_forward', y, u, A, B, b, varargin);
end
