# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio blocks that keep a link working through impulsive noise, multipath and interference."""

from . import _extension  # noqa: F401 (first, to explain a mismatched GNU Radio)
from ._robust import (
    adaptive_algorithm_mccc,
    adaptive_algorithm_rls,
    alpha_stable_noise_source_c,
    alpha_stable_noise_source_f,
    bca_separator,
    clms_equalizer,
    crls_equalizer,
    demodulator,
    impulse_blanker,
    impulse_blanker_f,
    lad_equalizer,
    mccc_equalizer,
    preamble_detector,
    select_simd_target,
    sequence_detector,
    simd_targets,
    soft_demapper,
)
from .channel import impulsive_channel
from .demodulation import Demodulation, demodulate
from .detection import Detection, NoiseModel, detect
from .equalization import Equalization, equalize
from .noise import alpha_stable, scale_for_gsnr
from .packet_link import burst_receiver, burst_transmitter
from .separation import Separation, SeparationWarning, perimeter, perimeter_contrast, separate
from .similarity import Fit, correntropy, gaussian_kernel, mccc_fit

__all__ = [
    "Demodulation",
    "Detection",
    "Equalization",
    "Fit",
    "NoiseModel",
    "Separation",
    "SeparationWarning",
    "adaptive_algorithm_mccc",
    "adaptive_algorithm_rls",
    "alpha_stable",
    "alpha_stable_noise_source_c",
    "alpha_stable_noise_source_f",
    "bca_separator",
    "burst_receiver",
    "burst_transmitter",
    "clms_equalizer",
    "correntropy",
    "crls_equalizer",
    "demodulate",
    "demodulator",
    "detect",
    "equalize",
    "gaussian_kernel",
    "impulse_blanker",
    "impulse_blanker_f",
    "impulsive_channel",
    "lad_equalizer",
    "mccc_equalizer",
    "mccc_fit",
    "perimeter",
    "perimeter_contrast",
    "preamble_detector",
    "scale_for_gsnr",
    "select_simd_target",
    "separate",
    "sequence_detector",
    "simd_targets",
    "soft_demapper",
]
