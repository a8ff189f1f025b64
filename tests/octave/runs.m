% Templates as structs, the options of a run, and learning.
1;

function x = euler(A, B, z, u, x, step, count)
  for k = 1:count
    x += step * (-x + filter2(A, min(max(x, -1), 1)) + filter2(B, u) + z);
  end
end

function expect_warning(id, call)
  lastwarn('');
  evalc('call();');
  [~, found] = lastwarn();
  assert(found, id)
  lastwarn('');
end

randn('state', 2);
[u, start, map] = deal(randn(9, 14) / 2, randn(9, 14), randn(9, 14));

% Asymmetric, rectangular, and of two sizes.
t = struct('A', randn(1, 5) / 4, 'B', randn(7, 3) / 4, 'z', 0.2, 'step', 0.125, 'time', 1);
[y, x, outcome] = cenn.run(t, u, 'state', start, 'bias_map', map);
assert(x, euler(t.A, t.B, t.z + map, u, start, 0.125, 8), 1e-12)
assert(y, min(max(x, -1), 1))
assert(outcome, struct('time', 1, 'settled', false, 'steps', 8, 'step', 0.125))
assert(nthargout(2, @cenn.run, t, u, 'z', -1, 'time', 2, 'step', [], 'state', 'input'),
       euler(t.A, t.B, -1, u, u, 0.125, 16), 1e-12)
assert(nthargout(2, @cenn.run, t, u, 'time', 0, 'state', start), start)
assert(cenn.run(t, u, 'threads', 2), cenn.run(t, u))

[~, x] = cenn.run(t, u, 'state', start, 'frozen', map > 0);
assert(x == start, map > 0)

exact = nthargout(2, @cenn.run, t, u, 'method', 'rk4', 'step', 1 / 256);
assert(nthargout(2, @cenn.run, t, u, 'method', 'rk45', 'rtol', 1e-9, 'atol', 1e-9), exact, 1e-5)
[~, ~, loose] = cenn.run(t, u, 'time', 'settled', 'tolerance', 1e-2);
[~, ~, tight] = cenn.run(t, u, 'time', 'settled', 'tolerance', 1e-10);
assert(loose.settled && tight.settled && loose.time < tight.time)

% A pair of boundaries means what it means to the kernels.
for pair = {{1, -0.5}, {'periodic', 0.5}}
  [~, x] = cenn.run(struct('B', t.B), u, 'boundary', pair{1}, 'method', 'discrete', 'time', 1);
  assert(x, cenn.correlate(u, t.B, 'boundary', pair{1}), 1e-12)
end

% Types. In a logical picture, true is white.
white = u < 0;
assert(cenn.run('edge', white), cenn.run('edge', 1 - 2 * white))
assert(cenn.settle('edge', white), cenn.settle('edge', 1 - 2 * white) < 0)
assert(cenn.settle('and', white, 'state', map > 0), white | map > 0)
assert(cenn.settle('life', white), cenn.run('life', white) < 0)
assert(class(cenn.run('edge', single(u))), 'single')
assert(class(cenn.settle('edge', single(u))), 'single')

% Layers are pages, and a state may have one for each.
pages = cat(3, start, map);
assert(nthargout(2, @cenn.run, 'spiral', u, 'time', 0, 'step', 0.1, 'state', pages), pages)
assert(nthargout(2, @cenn.run, 'spiral', u, 'time', 0, 'state', map), cat(3, map, map))
assert(nthargout(2, @cenn.run, 'spiral', u, 'time', 0, 'state', {0.5, 'input'}),
       cat(3, 0.5 + 0 * u, u))

% One step of a term with maps, a function and a factor, under a map of tau.
[weights, maps, taus] = deal(randn(3, 5), randn(9, 14, 3, 5), 1 + rand(9, 14, 2));
term = struct('weights', weights, 'maps', maps, 'neighbour', 'x', 'source', 1, 'to', 2, ...
              'f', 'lines', 'points', [0 1; 1 3], 'times', {{'u', 1}});
system = struct('layers', 2, 'z', [0.1 0.2], 'tau', [1 2], 'tau_map', taus, 'terms', term, ...
                'step', 0.01, 'time', 0.01, 'boundary', 'periodic');
sums = 0;
for l = 1:3
  for m = 1:5
    sums += weights(l, m) * maps(:, :, l, m) .* (1 + 2 * circshift(start, [2 - l, 3 - m]));
  end
end
slopes = cat(3, 0.1 - start, (0.2 - map + sums .* u) / 2) ./ taus;
assert(nthargout(2, @cenn.run, system, u, 'state', pages), pages + 0.01 * slopes, 1e-12)

% A struct comes back whole, also through a file.
[whole, text] = cenn.template(system, 'boundary', {1, 'periodic'}, 'description', 'mine');
assert({whole.terms.weights, whole.terms.maps, whole.tau_map}, {weights, maps, taus})
assert(whole.boundary, {1, 'periodic'})
assert(cenn.template(whole), whole)
file = fopen('système.tem', 'w');
fputs(file, text);
fclose(file);
assert(rmfield(cenn.template('système.tem'), {'name', 'description'}),
       rmfield(whole, {'name', 'description'}))
assert(getfield(cenn.template('shift-east'), 'B'), [0 0 0; 1 0 0; 0 0 0])

% Learning keeps the template's orientation, and takes pairs of different sizes.
inputs = {sign(randn(12, 20)), randn(15, 9) > 0};
targets = cellfun(@(picture) cenn.settle('shift-east', picture), inputs, 'UniformOutput', false);
[learned, verdict] = cenn.learn(inputs, targets, 'state', 0, 'radius', 'any', 'boundary', 'any');
assert(verdict.exact && verdict.error == 0 && ~verdict.cut_short)
assert(cenn.settle(learned, sign(map)), [-ones(9, 1), sign(map(:, 1:end - 1))])

assert(lastwarn(), '')
expect_warning('cenn:inexact', @() cenn.learn(sign(u), sign(map), 'rounds', 0));
expect_warning('cenn:unstableStep', @() cenn.run('diffuse', u, 'step', 3));
expect_warning('cenn:doubtfulStep', @() cenn.run('diffuse', u, 'A', [-1 1.5 1]));
file = fopen('odd.tem', 'w');
fprintf(file, '%s\n', '%Setting: Boundary:Mirror', 'neighborhood 0', 'control 1');
fclose(file);
expect_warning('cenn:template', @() cenn.run('odd.tem', u));
expect_warning('cenn:levels', @() cenn.run('edge', [0 255]));
expect_warning('cenn:ignoredPicture', @() cenn.run(struct('A', 2), u));
for solver = {@cenn.run, @cenn.settle}
  expect_warning('cenn:unsettled', @() solver{1}('spiral', u, 'time', 'settled'));
  expect_warning('cenn:unsettled', @() solver{1}('halftone', u, 'max_time', 1));
end
