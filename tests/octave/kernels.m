% The kernels against filter2 on a padded matrix, and the gradients against finite differences.
1;

function index = extended(kind, count, reach)
  index = 1 - reach:count + reach;
  if strcmp(kind, 'periodic')
    index = mod(index - 1, count) + 1;
  else
    index = min(max(index, 1), count);
  end
end

function x = pad_rows(x, kind, reach)
  count = rows(x);
  x = x(extended(kind, count, reach), :);
  if isnumeric(kind)
    x([1:reach, reach + count + 1:end], :) = kind;
  end
end

% The sides are padded last, and so take the corners.
function sums = reference(x, w, boundary)
  if ~iscell(boundary)
    boundary = {boundary, boundary};
  end
  reach = (size(w) - 1) / 2;
  x = pad_rows(double(x), boundary{1}, reach(1));
  sums = filter2(w, pad_rows(x', boundary{2}, reach(2))', 'valid');
end

function y = output(x, slope)
  y = min(max(x, -1), 1);
  y = y + slope * (x - y);
end

function check_gradients(shape, boundary)
  values = {randn(4, 5), randn(4, 5), randn(shape) / 3, randn(shape) / 3, 0.1};
  options = {'slope', 0.2, 'boundary', boundary};
  grad = randn(4, 5);
  loss = @(v) sum(sum(grad .* cenn.layer_forward(v{:}, options{:})));
  y_next = cenn.layer_forward(values{:}, options{:});
  found = cenn.layer_backward(grad, y_next, values{1:4}, options{:});
  assert(fieldnames(found), {'y'; 'u'; 'A'; 'B'; 'b'})
  found = struct2cell(found);
  for k = 1:5
    expected = zeros(size(values{k}));
    for n = 1:numel(expected)
      moved = values;
      moved{k}(n) += 1e-7;
      expected(n) = (loss(moved) - loss(values)) / 1e-7;
    end
    assert(found{k}, expected, 1e-5)
  end
end

randn('state', 1);
boundaries = {0, -1, 'zero-flux', 'periodic', {0.5, 'periodic'}, {'zero-flux', -1}, ...
              {'periodic', 'zero-flux'}, {1, -0.5}};
for boundary = boundaries
  edge = {'boundary', boundary{1}};
  for shape = {[1 1], [3 3], [1 5], [7 3], [15 13]}
    for grid = {[1 1], [2 9], [37 21]}
      [x, u, A, B] = deal(randn(grid{1}), randn(grid{1}), randn(shape{1}), randn(shape{1}));
      sums = reference(x, A, boundary{1});
      assert(cenn.correlate(x, A, edge{:}), sums, 1e-12)
      assert(cenn.derivative(x, u, A, edge{:}),
             -x + reference(output(x, 0), A, boundary{1}) + u, 1e-12)
      assert(cenn.layer_forward(x, u, A, B, 0.3, edge{:}),
             output(sums + reference(u, B, boundary{1}) + 0.3, 0.01), 1e-12)
    end
  end
  check_gradients([3 5], boundary{1});
end

% Without a boundary it is filter2 itself, and the type follows the first matrix.
[x, w] = deal(randn(19, 40), randn(3, 5));
assert(cenn.correlate(x, w), filter2(w, x), 1e-12)
assert(cenn.correlate(x > 0, w > 0), filter2(double(w > 0), double(x > 0)))
assert(class(cenn.correlate(x, single(w))), 'double')
assert(class(cenn.correlate(single(x), w)), 'single')
assert(double(cenn.correlate(single(x), w)), filter2(w, x), 1e-5)
assert(double(cenn.correlate(single(x), w, 'Boundary', {1, 2})), reference(x, w, {1, 2}), 1e-5)
assert(class(getfield(cenn.layer_backward(single(x), x, x, x > 0, w, w), 'A')), 'single')

% Octave stores ranges and diagonal matrices in ways of their own.
assert(cenn.correlate(1:5, eye(3)), 1:5)
assert(cenn.correlate(eye(4), 1:3), filter2(1:3, full(eye(4))))

assert(isnan(cenn.correlate([1 NaN 1 1], [1 1 1])), logical([1 1 1 0]))
