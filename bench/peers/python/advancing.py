"""Times a Simulator's advances of one step beside one long advance, and prints JSON.

usage: advancing.py SECONDS SIDE...
"""

import json
import sys
from typing import Any

import numpy as np
from race import race

import cenn

STEPS = 64
RESTLESS = [[0.3, 0.9, -0.4], [1.1, 1.2, -1.1], [0.4, -0.9, -0.3]]


def measure(seconds: float, side: int) -> dict[str, Any]:
    template = cenn.Template.linear(RESTLESS, [[0]], state="input", boundary="periodic")
    u = np.random.default_rng(0).uniform(-1, 1, (side, side)).astype(np.float32)
    simulator = cenn.Simulator(template, u, step=0.25)

    def step_by_step() -> None:
        for _ in range(STEPS):
            simulator.advance(0.25)

    short, long = race(seconds, step_by_step, lambda: simulator.advance(0.25 * STEPS))
    return dict(side=side, alone=short / STEPS, in_a_run=long / STEPS)


if __name__ == "__main__":
    print(json.dumps([measure(float(sys.argv[1]), int(side)) for side in sys.argv[2:]]))
