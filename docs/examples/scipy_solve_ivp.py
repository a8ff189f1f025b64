"""Integrates a network with SciPy's solve_ivp, using cenn as the right-hand side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

import cenn

Array = NDArray[np.floating[Any]]


def evolve(u: Array, x0: Array, A: Array, B: Array, z: float, end: float) -> Array:
    drive = cenn.drive(u, B, z, boundary=-1)

    def right_hand_side(_: float, x: Array) -> Array:
        # Do not pass `out=` here, because SciPy keeps the arrays of earlier calls.
        return cenn.derivative(x.reshape(u.shape), drive, A, boundary=-1).ravel()

    solution = solve_ivp(right_hand_side, (0, end), x0.ravel(), t_eval=[end], rtol=1e-6, atol=1e-9)
    return np.asarray(solution.y[:, -1].reshape(u.shape))
