function sums = correlate(x, w, varargin)
%CORRELATE Apply a template to a matrix, as filter2 does.
%   SUMS = cenn.correlate(X, W) is filter2(W, X): the top-left entry of W
%   weighs the north-west cell. The sides of W are odd and at most 15.
%
%   X and W are double, single or logical. SUMS is single if X is, and
%   otherwise double. NaN and Inf spread to the sums that they are in.
%
%   cenn.correlate(X, W, 'boundary', B) says what lies outside X: a number
%   (default 0), 'zero-flux' or 'periodic'. A pair such as {0, 'periodic'}
%   gives the boundary above and below, and then the one to the left and
%   right, which also fills the corners.
%
%   Example:
%     moved = cenn.correlate([1 2 3], [1 0 0], 'boundary', 'periodic');
%     assert(isequal(moved, [3 1 2]))
%
%   See also cenn.derivative, cenn.run.

if nargin < 2
    error('cenn:usage', 'usage: cenn.correlate(x, w, ...)');
end
sums = cenn.internal.libcenn('correlate', x, w, varargin);
end
