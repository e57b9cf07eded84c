# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio blocks that keep a link working through impulsive noise, multipath and interference."""

from ._robust import (
    alpha_stable_noise_source_c,
    alpha_stable_noise_source_f,
    clms_equalizer,
    crls_equalizer,
    lad_equalizer,
    mccc_equalizer,
    select_simd_target,
    simd_targets,
)
from .channel import impulsive_channel
from .equalization import Equalization, equalize
from .noise import alpha_stable, scale_for_gsnr

__all__ = [
    "Equalization",
    "alpha_stable",
    "alpha_stable_noise_source_c",
    "alpha_stable_noise_source_f",
    "clms_equalizer",
    "crls_equalizer",
    "equalize",
    "impulsive_channel",
    "lad_equalizer",
    "mccc_equalizer",
    "scale_for_gsnr",
    "select_simd_target",
    "simd_targets",
]
