% A MatCNN template in the workspace gives what its library file gives.
1;

function y = from_a_function(u)
  [EDGE_B, edge_B, cell] = deal(-1);
  y = cenn.settle('EDGE', u);
  assert(getfield(cenn.template('edge'), 'z'), -1) % the built-in's
end

function expect_error(id, part, BAD_A, BAD_Aa)
  try
    cenn.template('BAD');
    error('no error');
  catch caught
    assert(caught.identifier, id)
    assert(any(strfind(caught.message, part)), caught.message)
  end
end

library = ["ALL_A = [0 0.1 0; 0.3 1 0; 0 0 -0.2] / 3;\n" ...
           "ALL_B = [0.1 0.2 0.7];  ALL_I = -1 / 7;\n" ...
           "ALL_Aa = [0 0.5 0; 0.25 0 0; 0 0 0];  ALL_a = [1 3 -3 -1 0 0 3 0.5];\n" ...
           "ALL_Bb = [1; 0; 0.5];  ALL_b = [0 2 0 -0.25 2.5 0.25];\n" ...
           "ALL_Dd = [0 0 0.2; 0 0 0; 0.1 0 0];  ALL_d = [1 2 -2 0.5 2 1 113];\n" ...
           "BLUR_A = [0 1 0; 1 0 1; 0 1 0] / 4;  BLUR_B = [];\n"];
file = fopen('library.m', 'w');
fputs(file, library);
fclose(file);
eval(library);

u = sin((1:7)' * (1:10));
for name = {'ALL', 'BLUR'}
  stored = ['library.m:' name{1}];
  assert(cenn.template(name{1}), cenn.template(stored, 'name', name{1}))
  assert(cenn.run(name{1}, u), cenn.run(stored, u))
  assert(cenn.settle(name{1}, u), cenn.settle(stored, u))
end
t = cenn.template('ALL');
assert({t.A, t.z, t.boundary, t.time}, {ALL_A, ALL_I, 'zero-flux', 5})
assert({t.terms.weights}, {ALL_B, ALL_Aa, ALL_Bb, ALL_Dd})
assert({t.terms(4).neighbour, t.terms(4).centre, t.terms(4).times_v}, {'u', 'y', true})

% MatCNN's own loop: 25 steps of 0.2 under zero-flux.
x = u;
for k = 1:25
  x += 0.2 * (-x + filter2(BLUR_A, x([1 1:end end], [1 1:end end]), 'valid'));
end
assert(cenn.run('BLUR', u), x, 1e-12)

assert(from_a_function(u), -u, 0.01)
assert(cenn.run('EDGE', u), cenn.run('edge', u))

expect_error('cenn:template', 'BAD_A: ', ones(2), []);
expect_error('cenn:template', 'BAD_Aa has no function', 1, 1);
expect_error('cenn:notFinite', 'BAD_Aa', 1, NaN);
expect_error('cenn:type', 'BAD_A', {1}, []);
