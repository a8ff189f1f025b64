function calls = bad_calls()
% Rows of an error's identifier, a part of its message, and a call that raises it.
u = [1 -1 1; -1 1 1];
term = @(varargin) struct('terms', struct('weights', 1, varargin{:}));
calls = {
  'usage', 'correlate(x, w', @() cenn.correlate(u)
  'usage', 'own functions', @() cenn.internal.libcenn('run')
  'option', '''bondary'' is none of boundary', @() cenn.correlate(u, 1, 'bondary', 0)
  'option', 'pairs', @() cenn.correlate(u, 1, 'boundary')
  'option', 'pairs', @() cenn.correlate(u, 1, 0, 0)
  'option', '''slope''', @() cenn.derivative(u, u, 1, 'slope', 0)
  'option', '''stat'' is none of', @() cenn.run('edge', u, 'stat', 0)
  'option', '''bias'' is none of', @() cenn.settle(struct('bias', 1), u)
  'option', '''raduis''', @() cenn.learn(u, u, 'raduis', 1)
  'option', '''wieghts''', @() cenn.template(term('wieghts', 1))
  'template', 'w is 2x3', @() cenn.correlate(u, u)
  'template', 'w is 1x17', @() cenn.correlate(u, 1:17)
  'template', 'A is 2x3', @() cenn.run(struct('A', u), u)
  'template', 'egde: neither', @() cenn.run('egde', u)
  'template', 'bad.tem:2:', @() cenn.run('bad.tem', u)
  'template', 'finite', @() cenn.run('edge', u, 'B', NaN)
  'template', 'tau', @() cenn.run('edge', u, 'tau', 0)
  'template', 'go together', @() cenn.template(term('f', 'lines'))
  'template', 'each factor', @() cenn.template(term('times', 'x'))
  'value', 'signal must be', @() cenn.template(term('times', {cell(1, 2)}))
  'template', 'layer', @() cenn.template(term('to', 2))
  'size', 'drive is 3x2, but x is 2x3', @() cenn.derivative(u, u', 1)
  'size', 'B is 1x3, but A is 1x1', @() cenn.layer_forward(u, u, 1, 1:3, 0)
  'size', 'y_next is 1x1', @() cenn.layer_backward(u, 1, u, u, 1, 1)
  'size', 'state is 3x2', @() cenn.run('edge', u, 'state', u')
  'size', 'depth of 2, not 3', @() cenn.run('life', u, 'state', ones(2, 3, 3))
  'size', 'each layer', @() cenn.run('life', u, 'state', {1})
  'size', 'each layer', @() cenn.run('life', u, 'z', 1:3)
  'size', 'frozen is 3x2', @() cenn.settle('edge', u, 'frozen', u')
  'size', 'tau_map is 3x2', @() cenn.run('edge', u, 'tau_map', ones(3, 2))
  'size', 'must be 2x3x1x1', @() cenn.run(term('maps', u'), u)
  'size', '2 inputs and 1 targets', @() cenn.learn({u, u}, u)
  'size', '0 inputs', @() cenn.learn({}, {})
  'size', 'empty', @() cenn.learn(cell(1), u)
  'size', 'a target is 3x2', @() cenn.learn(u, u')
  'type', 'one struct', @() cenn.run(3, u)
  'type', 'one struct', @() cenn.run(struct('A', {1, 2}), u)
  'type', 'one row of text', @() cenn.run(['ab'; 'cd'], u)
  'type', 'b must be one real number', @() cenn.layer_forward(u, u, 1, 1, u)
  'type', 'step must be one real number', @() cenn.run('edge', u, 'step', 1i)
  'type', 'struct array', @() cenn.run('edge', u, 'terms', 1)
  'value', 'boundary must be', @() cenn.correlate(u, 1, 'boundary', 'mirror')
  'value', 'boundary must be', @() cenn.correlate(u, 1, 'boundary', cell(1, 2))
  'value', 'boundary must be', @() cenn.correlate(u, 1, 'boundary', [0 1])
  'value', 'slope must be from 0', @() cenn.layer_forward(u, u, 1, 1, 0, 'slope', -1)
  'value', 'euler, rk4', @() cenn.run('edge', u, 'method', 'heun')
  'value', 'a delay', @() cenn.run('delayed-cell', u, 'method', 'rk45')
  'value', '4096 steps', @() cenn.run('delayed-cell', u, 'step', 1e-5)
  'value', 'time must be', @() cenn.run('edge', u, 'time', -1)
  'value', 'time must be', @() cenn.run('edge', u, 'time', 'soon')
  'value', 'whole', @() cenn.run('edge', u, 'threads', 1.5)
  'value', 'a picture as its state', @() cenn.template('edge', 'state', u)
  'value', 'a time of 0', @() cenn.template('edge', 'time', 0)
  'value', 'radius must be from 1 to 3', @() cenn.learn(u, u, 'radius', 4)
  'value', 'one boundary', @() cenn.learn(u, u, 'boundary', {0, 1})
  'value', 'within -1 and 1', @() cenn.learn(u, 255 * u)
  'value', 'blank', @() cenn.learn(u, abs(u))
  'missing', '''state''', @() cenn.settle('and', u)
  'missing', '''bias_map''', @() cenn.run('edge', u, 'needs_bias_map', true)
  'missing', '''frozen''', @() cenn.run('edge', u, 'needs_frozen', true)
  'notFinite', 'boundary', @() cenn.correlate(u, 1, 'boundary', NaN)
  'notFinite', 'NaN', @() cenn.run('edge', [1 NaN])
  'notFinite', 'NaN', @() cenn.run('edge', u, 'state', Inf * u)
  'notFinite', 'NaN', @() cenn.settle('hole-fill', [1 NaN])
  'notFinite', 'NaN', @() cenn.learn(NaN * u, u)
  'notFinite', 'NaN', @() cenn.learn(u, NaN * u)
  'diverged', 'diverge', @() cenn.run(term('weights', 9, 'neighbour', 'x'), u, 'state', u, 'time', 999)
};

% Each kind of bad matrix, in each place that takes one.
takers = {@(x) cenn.correlate(x, 1), @(x) cenn.correlate(u, x), ...
          @(x) cenn.derivative(u, x, 1), @(x) cenn.layer_forward(u, x, 1, 1, 0), ...
          @(x) cenn.layer_backward(x, u, u, u, 1, 1), ...
          @(x) cenn.run('edge', x), @(x) cenn.settle('edge', x), @(x) cenn.learn(x, u)};
matrices = {'size', 'empty', []
            'size', 'empty', false(0, 3)
            'size', 'must', ones(2, 3, 2)
            'size', 'dimensions', ones(2, 3, 1, 1, 2)
            'type', 'complex', u + 1i
            'type', 'sparse', sparse(u)
            'type', 'sparse', sparse(u > 0)
            'type', 'not uint8', uint8(u)
            'type', 'not char', 'abc'
            'type', 'not struct', struct()
            'type', 'not function_handle', @sin};
for taker = takers
  for row = matrices'
    calls(end + 1, :) = {row{1:2}, @() taker{1}(row{3})};
  end
end

file = fopen('bad.tem', 'w');
fputs(file, "z 1\nz x\n");
fclose(file);
end
