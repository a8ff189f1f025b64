function dxdt = derivative(x, drive, A, varargin)
%DERIVATIVE The right-hand side of the cell equation, for your own integrator.
%   DXDT = cenn.derivative(X, DRIVE, A) is -X + filter2(A, Y) + DRIVE, where
%   Y is X clamped to [-1, 1]. DRIVE is cenn.correlate(U, B) + z, which stays
%   the same throughout a run.
%
%   The types and the option 'boundary' are those of cenn.correlate.
%
%   Example:
%     u = [0.5 -0.5; 0.25 0];
%     drive = cenn.correlate(u, 1);
%     slope = @(t, x) reshape(cenn.derivative(reshape(x, 2, 2), drive, 0.5), 4, 1);
%     [~, x] = ode45(slope, [0 40], zeros(4, 1));
%     assert(norm(x(end, :) - 2 * u(:)') < 0.01)
%
%   See also cenn.correlate, cenn.run.

if nargin < 3
    error('cenn:usage', 'usage: cenn.derivative(x, drive, A, ...)');
end
dxdt = cenn.internal.libcenn('derivative', x, drive, A, varargin);
end
