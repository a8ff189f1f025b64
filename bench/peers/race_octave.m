function race_octave(sides, seconds)
%RACE_OCTAVE Times the +cenn package beside what an Octave or MATLAB user would write.
%   RACE_OCTAVE(SIDES, SECONDS) prints a row for each job, type and side of the grid. The two
%   contestants take turns for SECONDS, and each keeps its best time. Their results must agree.
%
%     octave-cli --eval 'addpath bench/peers; race_octave'

if nargin < 1, sides = [64 256 1024]; end
if nargin < 2, seconds = 2; end
fprintf('| Job | Type | Grid | cenn, ms | Peer | Peer, ms | Ratio |\n');
fprintf('|---|---|---|---|---|---|---|\n');
for side = sides
    for type = {'double', 'single'}
        u = cast(sin((1:side)' * (1:side)), type{1});
        for k = [3 7]
            w = cast(cos(magic(k)) / k, type{1});
            race(sprintf('`cenn.correlate`, K=%d', k), @() cenn.correlate(u, w), ...
                 '`filter2`', @() filter2(w, u), seconds);
        end
        % No tap is 0, and no cell comes to rest, so cenn can skip nothing.
        t = struct('A', cos(magic(3)) / 3, 'B', sin(magic(3)) / 3, 'z', 0.1, ...
                   'step', 1 / 32, 'time', 100 / 32);
        race('`cenn.run`, 100 steps', @() cenn.run(t, u), ...
             'Euler over `conv2`', @() euler(t, u), seconds);
    end
end
end

function y = euler(t, u)
% The drive, the turn of A and the products by the step are all done before the loop.
drive = t.step * (filter2(cast(t.B, class(u)), u) + t.z);
feedback = cast(t.step * rot90(t.A, 2), class(u));
x = zeros(size(u), class(u));
y = x;
for k = 1:round(t.time / t.step)
    x = (1 - t.step) * x + conv2(y, feedback, 'same') + drive;
    y = min(max(x, -1), 1);
end
end

function race(job, ours, peer, theirs, seconds)
result = ours();
assert(max(max(abs(result - theirs()))) < 200 * eps(class(result)), '%s disagrees', job);
best = [Inf Inf];
start = tic;
while isinf(best(1)) || toc(start) < seconds
    best = min(best, [seconds_of(ours), seconds_of(theirs)]);
end
fprintf('| %s | %s | %d² | %.3g | %s | %.3g | %.1f |\n', job, class(result), size(result, 1), ...
        1000 * best(1), peer, 1000 * best(2), best(2) / best(1));
end

function seconds = seconds_of(call)
start = tic;
result = call(); %#ok<NASGU>
seconds = toc(start);
end
