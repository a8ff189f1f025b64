% Neither a call, nor an error, nor a warning that was made an error leaves memory behind.
u = sign(magic(20) - 200.5);
warning('error', 'cenn:unstableStep');
calls = [bad_calls()(:, 3)', {
  @() cenn.correlate(u > 0, [1 2 3], 'boundary', {1, 2}), ...
  @() cenn.layer_backward(u, u, u, u, 1, 1), ...
  @() cenn.template(), @() cenn.template('gray-scott'), @() cenn.template('edge'), ...
  @() cenn.run('life', u, 'state', {u, 0}), @() cenn.run('diffuse', u, 'step', 3), ...
  @() cenn.settle('hole-fill', u > 0), @() cenn.settle('life', u > 0), @() cenn.learn(u, -u)}];

function bytes = growth(call, count)
  before = heap_bytes();
  for k = 1:count
    try
      [~] = call();
    end
  end
  bytes = heap_bytes() - before;
end

% Octave's own records of a MEX call grow by some tens of bytes, and its caches now and then.
% A lost template or picture is larger, and shows in every round. valgrind finds smaller leaks.
count = 5;
allowed = 200 * count;
for call = calls
  rounds = 1;
  while growth(call{1}, count) >= allowed
    rounds += 1;
    assert(rounds <= 10, '%s leaks', func2str(call{1}))
  end
end
assert(growth(@() heap_bytes('leak'), count) >= allowed)
