function [template, verdict] = learn(inputs, targets, varargin)
%LEARN Find a template that turns each input into its target.
%   T = cenn.learn(INPUTS, TARGETS) takes two pictures, or two cell arrays of
%   them, which it reads as cenn.run does. T is a struct for cenn.run and
%   cenn.settle. If no template is exact, it warns, and T is the best found.
%
%   [T, VERDICT] = cenn.learn(...) gives a struct in place of the warning:
%     exact       every run settled, and no cell is wrong
%     error, rms  the fraction of wrong cells, and the root mean square error
%     margin      the relative error that each weight of an uncoupled T may have
%     noise       the relative size of the noise in the weights that T survived
%     symmetry    the symmetry that T has
%     cut_short   the budget ran out
%
%   Options, as names and values. With 'any', the search chooses.
%     'radius'    1 for 3x3 (default), 2, 3 or 'any'
%     'symmetry'  'any' (default), 'isotropic', 'left-right', 'up-down',
%                 'point' or 'none'
%     'state'     'any' (default), a number or 'input'
%     'boundary'  a number (default -1), 'zero-flux', 'periodic' or 'any'
%     'rounds'    the most rounds of gradient descent (default 6)
%     'budget'    the seconds after which it stops (default 60)
%     'seed'      default 1
%     'threads'   default 1; 0 takes every CPU
%
%   Example:
%     u = sign(sin((1:24)' * (1:24)));
%     target = cenn.settle('edge', u);
%     t = cenn.learn(u, target);
%     assert(isequal(cenn.settle(t, u), target))
%
%   See also cenn.template, cenn.run.

if nargin < 2
    error('cenn:usage', 'usage: cenn.learn(inputs, targets, ...)');
end
[template, verdict] = cenn.internal.libcenn('learn', inputs, targets, varargin);
if nargout < 2 && ~verdict.exact
    warning('cenn:inexact', 'no template was exact; the best has %.3g%% of the cells wrong', ...
            100 * verdict.error);
end
end
