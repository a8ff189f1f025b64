function [t, text] = template(source, varargin)
%TEMPLATE A template as a struct, to look at, change and run.
%   NAMES = cenn.template() lists the built-in templates.
%
%   T = cenn.template(SOURCE) takes the first of these that SOURCE can be:
%     - a struct with any of the fields below;
%     - a built-in name, in lower case;
%     - the NAME of MatCNN's variables in your workspace: NAME_A, NAME_B and
%       NAME_I, and the nonlinear pairs NAME_Aa with NAME_a, NAME_Bb with
%       NAME_b, and NAME_Dd with NAME_d;
%     - a built-in name, in any letter case;
%     - a cenn, Candy or CNNSim file, or MatCNN's 'FILE.m:NAME'.
%
%   cenn.template(SOURCE, NAME, VALUE, ...) replaces fields.
%   [T, TEXT] = cenn.template(...) also gives the text of a template file.
%
%   These are the fields. The first value of each is the default, which
%   applies if the field is missing or empty.
%     A, B       0, or weights with odd sides of at most 15
%     z, tau     0 and 1, or a number for all layers or for each
%     state      0, a number, 'input', or 'required' if a run must be given
%                one; or a cell array with one of these for each layer
%     boundary   0, or any other that cenn.correlate takes
%     time       'settled', or when to stop
%     step       a stable one of up to 0.25, or a number
%     method     'euler', 'rk4', 'rk45', 'discrete' or 'discrete-sign'
%     output     'clamp', 'full-range', 'sign' or 'tanh'
%     layers     1, or up to 8; A and B belong to the first layer
%     tau_map    none, or a page for each layer that multiplies its tau
%     terms      none, or a struct array of terms beside A and B
%     needs_bias_map, needs_frozen   false, or true to insist on that option
%     name, description              text
%
%   A term sums weights .* f(v) over each cell's neighbourhood, where v is the
%   neighbour's signal minus the centre's. A signal is the output 'y', the
%   state 'x' or the input 'u'. The fields of a term are:
%     weights      a matrix with odd sides
%     neighbour    'y', 'x' or 'u'
%     centre       none, or one of those
%     f, points    none, or 'steps', 'open-steps' or 'lines' and rows [p q]
%     times_v      false, or true for weights .* f(v) .* v
%     times        none, or factors at the centre, as in {'x', 1; 'y', 2}
%     source, to   1, or the layers of the neighbour and of the centre
%     delay        0, or the time by which the neighbour's signal lags
%     maps         none, or maps(:, :, l, m) multiplies weights(l, m)
%
%   Example:
%     t = cenn.template('shift-east');
%     t.B = t.B';   % now it shifts south
%     assert(isequal(cenn.run(t, [1; -1; -1]), [-1; 1; -1]))
%     INVERT_A = 1;  INVERT_B = -2;  INVERT_I = 0;   % as MatCNN has them
%     assert(isequal(cenn.run('INVERT', [1 -1]), [-1 1]))
%
%   See also cenn.run, cenn.settle, cenn.learn.

if nargin == 0
    t = cenn.internal.libcenn('list_builtins');
    return
end
if cenn.internal.may_be_matcnn(source)
    query = cenn.internal.matcnn_query(source, evalin('caller', 'who'));
    source = cenn.internal.from_matcnn(source, evalin('caller', query));
end
[t, text] = cenn.internal.libcenn('complete_template', source, varargin);
end
