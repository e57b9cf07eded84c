# SPDX-License-Identifier: GPL-3.0-or-later
"""The algorithms in plain NumPy, for the tests to compare with."""

import binascii

import numpy as np
from scipy import signal
from signals import decibels, nearest, power


def regressors(samples, first, count, num_taps, delay, sps=1):
    """Row k holds the samples for symbol k, newest first."""
    padded = np.r_[samples, np.zeros(2 * num_taps)]
    return padded[first + delay + sps * np.arange(count)[:, None] - np.arange(num_taps)]


def least_squares_evm_db(link, num_taps, delay):
    """What the best fixed taps achieve, knowing every symbol."""
    sent = link.frames.ravel()
    rows = regressors(link.samples, link.starts[0], len(sent), num_taps, delay, link.sps)
    residual = sent - rows @ np.linalg.lstsq(rows, sent, rcond=None)[0]
    return decibels(power(residual) / power(link.points))


def textbook_equalizer(rows, points, training, num_feedback_taps, update):
    """y = w^T x, then w += update(x, d - y), from zero taps. Returns the outputs and taps."""
    taps = np.zeros(rows.shape[1] + num_feedback_taps, complex)
    past = np.zeros(num_feedback_taps, complex)
    outputs = []
    for k, row in enumerate(rows):
        x = np.r_[row, past]
        outputs.append(taps @ x)
        decision = training[k] if k < len(training) else nearest(points, outputs[-1])
        taps = taps + update(x, decision - outputs[-1])
        past = np.r_[decision, past][:num_feedback_taps]
    return np.array(outputs), taps


def clms(step_size):
    return lambda x, error: step_size * error * x.conj()


def lad(step_size):
    return lambda x, error: step_size * error / abs(error) * x.conj()


def weighted_rls(forgetting_factor, num_taps, kernel_width=np.inf):
    """CRLS, or with a kernel width recursive MCCC, by solving the normal equations anew."""
    covariance = None

    def update(x, error):
        nonlocal covariance
        if covariance is None:
            covariance = 0.01 * power(x[:num_taps]) * np.eye(len(x))
        weight = np.exp(-(abs(error) ** 2) / (2 * kernel_width**2))
        covariance = forgetting_factor * covariance + weight * np.outer(x.conj(), x)
        return np.linalg.solve(covariance, weight * error * x.conj())

    return update


def sequence_costs(samples, sequences, response, noise):
    """The negative log-likelihood of each row of `sequences`, under a robust.NoiseModel."""
    clean = signal.lfilter(response, 1, sequences)
    residuals = signal.lfilter([1, *noise.whitening], 1, samples - clean)
    cost, surge = 0, noise.scale
    for u in abs(residuals.T) ** 2:
        v = noise.scale + noise.persistence * surge
        cost = cost + np.log(v) + (noise.freedom + 1) * np.log1p(u / (noise.freedom * v))
        surge = (surge + u) / 2
    return cost


def max_log_bits(costs):
    """ln(P(1) / P(0)), high bit first, from a cost for each symbol (row) and label (column)."""
    labels = np.arange(costs.shape[1])
    masks = 1 << np.arange(int(np.log2(len(labels))))[::-1]
    ratios = [costs[:, labels & m == 0].min(1) - costs[:, labels & m > 0].min(1) for m in masks]
    return np.stack(ratios, 1).ravel()


def documented_section(data, copies, bits_per_symbol):
    """A section's labels, from the manual's description alone."""
    bits = np.r_[np.unpackbits(np.frombuffer(data, np.uint8)), np.zeros(6, int)]
    taps = ([1, 0, 1, 1, 0, 1, 1], [1, 1, 1, 1, 0, 0, 1])
    coded = np.stack([np.convolve(bits, t)[: len(bits)] % 2 for t in taps], 1).ravel()
    places = -(-copies * len(coded) // bits_per_symbol) * bits_per_symbol
    stride = next(s for s in range(int(0.381966 * places), places) if np.gcd(s, places) == 1)
    register = [int(bit) for bit in f"{0x4A80:015b}"]
    for i in range(places):
        register.append(register[i] ^ register[i + 1])
    sent = coded[np.arange(places) * stride % places % len(coded)] ^ register[15:]
    return sent.reshape(-1, bits_per_symbol) @ (1 << np.arange(bits_per_symbol))[::-1]


def documented_frame(payload, sequence, bits_per_symbol):
    """The labels of the header and the payload."""
    header = (len(payload) << 13 | sequence).to_bytes(3, "big")
    header += binascii.crc_hqx(header, 0xFFFF).to_bytes(2, "big")
    body = payload + binascii.crc32(payload).to_bytes(4, "big")
    return np.r_[
        documented_section(header, 2, bits_per_symbol), documented_section(body, 1, bits_per_symbol)
    ]
