# SPDX-License-Identifier: GPL-3.0-or-later
"""The separators that the BCA paper compares with. Signals are rows."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Array = NDArray[Any]


def nmse(outputs: Array, sources: Array) -> float:
    """The sources' mean normalized error, after the best order and complex gains."""
    found, sent = (rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (outputs, sources))
    errors = 1 - np.abs(sent @ found.conj().T) ** 2
    return float(errors[linear_sum_assignment(errors)].mean())


def wiener(x: Array, sources: Array) -> Array:
    """Least squares on the true sources: no linear separator does better."""
    return np.asarray(sources @ np.linalg.pinv(x) @ x)


def whiten(x: Array) -> Array:
    return np.linalg.solve(np.linalg.cholesky(x @ x.conj().T / x.shape[1]), x)


def fastica(x: Array, iterations: int = 200) -> Array:
    """Symmetric complex FastICA on the kurtosis, with the term for non-circular sources."""
    z = whiten(x)
    count, length = z.shape
    pseudo_covariance = z @ z.T / length
    rows = np.eye(count, dtype=complex)
    for _ in range(iterations):
        y = rows @ z
        pulled = (np.abs(y) ** 2 * y) @ z.conj().T / length - 2 * rows
        pulled -= np.mean(y**2, axis=1)[:, None] * (rows @ pseudo_covariance).conj()
        left, _, right = np.linalg.svd(pulled)
        rows, previous = left @ right, rows
        if np.abs(np.sum(rows * previous.conj(), axis=1)).min() > 1 - 1e-9:
            break
    return np.asarray(rows @ z)


def jade(x: Array, sweeps: int = 100) -> Array:
    """Diagonalises eigenmatrices of the fourth cumulants, by Givens rotations.

    It takes the most negative ones, since QAM and APSK are sub-Gaussian. In a short block, those
    of the largest magnitude are positive, and noise.
    """
    z = whiten(x)
    count, length = z.shape
    products = (z[:, None] * z.conj()).reshape(count**2, length)
    pseudo, identity = z @ z.T / length, np.eye(count)
    gaussian_part = (
        np.einsum("ij,kl->ijkl", identity, identity)
        + np.einsum("ik,jl->ijkl", identity, identity)
        + np.einsum("il,jk->ijkl", pseudo, pseudo.conj())
    )
    cumulants = products @ products.conj().T / length - gaussian_part.reshape(count**2, -1)
    values, vectors = np.linalg.eigh(cumulants)
    matrices = (vectors * values)[:, :count].T.reshape(-1, count, count)

    for _ in range(sweeps):
        largest_turn = 0.0
        for p, q in combinations(range(count), 2):
            pp, pq, qp, qq = (matrices[:, i, j] for i in (p, q) for j in (p, q))
            h = np.array([pp - qq, pq + qp, 1j * (qp - pq)])
            axis = np.linalg.eigh((h @ h.conj().T).real)[1][:, -1]
            axis *= np.copysign(1, axis[0])
            cosine = np.sqrt((1 + axis[0]) / 2)
            sine = (axis[1] - 1j * axis[2]) / (2 * cosine)
            turn = np.array([[cosine, np.conj(sine)], [-sine, cosine]])
            matrices[:, [p, q]] = turn @ matrices[:, [p, q]]
            matrices[:, :, [p, q]] = matrices[:, :, [p, q]] @ turn.conj().T
            z[[p, q]] = turn @ z[[p, q]]
            largest_turn = max(largest_turn, abs(sine))
        if largest_turn < 0.01 / np.sqrt(length):
            break
    return z
