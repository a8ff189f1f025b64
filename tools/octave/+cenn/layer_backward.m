function gradients = layer_backward(grad, y_next, y, u, A, B, varargin)
%LAYER_BACKWARD The gradients of one layer.
%   G = cenn.layer_backward(GRAD, Y_NEXT, Y, U, A, B) takes the gradient of a
%   loss with respect to Y_NEXT, followed by the result and the arguments of
%   cenn.layer_forward. G.y, G.u, G.A, G.B and G.b are the loss's gradients
%   with respect to those arguments.
%
%   Give it the same 'slope' and 'boundary' as the forward call.
%
%   Example:
%     u = [0.1 0.4; -0.3 0.2];  y = zeros(2);  target = u / 2;
%     B = 0;
%     for k = 1:20
%         y_next = cenn.layer_forward(y, u, 0, B, 0);
%         g = cenn.layer_backward(y_next - target, y_next, y, u, 0, B);
%         B = B - 2 * g.B;
%     end
%     assert(abs(B - 0.5) < 1e-6)
%
%   See also cenn.layer_forward.

if nargin < 6
    error('cenn:usage', 'usage: cenn.layer_backward(grad, y_next, y, u, A, B, ...)');
end
gradients = cenn.internal.libcenn('layer_backward', grad, y_next, y, u, A, B, varargin);
end
