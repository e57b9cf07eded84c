// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

// Every number by which a link is judged. An "error" is a block's median |e|^2 on a
// constellation of unit power. The median of 32 symbols varies by a factor of 1.3.

namespace gr::robust::dsp::thresholds {

/// Lock is an error under this share of the squared distance between points: half of what
/// noise alone gives between QAM points, and about 5% symbol errors.
constexpr float lock_share = 0.08f;
/// Noise alone gives BPSK only twice this.
constexpr float highest_lock_error = 0.25f;
/// From lock (0) to noise alone (1): beyond this, decisions may show no signal at all.
constexpr float doubtful = 0.6f;
/// Times lock: a link that was locked and gets this far may have slipped.
constexpr float slipping = 1.2f;
/// An error below this share of lock causes no symbol errors, whatever it was before.
constexpr float clean = 0.5f;
/// Below this share, no remedy is worth its time.
constexpr float negligible = 0.05f;

/// Times the typical error: as usual; rare by chance; and never by chance.
constexpr float usual = 1.5f;
constexpr float raised = 2.5f;
constexpr float jumped = 4;
/// A few errors in a row above this, all to one side, are the start of a frequency step.
constexpr float turned_away = 5;
/// Above this share of lock, a lost carrier does not raise the error by that much. The
/// direction of the errors shows it: a tangential share or a mean angle, in standard
/// deviations, that noise gives once in 1,000 blocks.
constexpr float marginal = 0.25f;
constexpr float turning_share = 1.5f;
constexpr float turned_deviations = 3.3f;
/// Points that spin stay as close to 8-PSK as noise at lock leaves them. So a block's
/// error counts as many times more as its tangential share exceeds this.
constexpr float circular_share = 1.15f;
/// The log-likelihood ratio by which a wider PLL has to be better, for each doubling of
/// the bandwidth. The widest can take an impulse that has passed the taps for a turn to
/// the next point, and gain 15 by it. A step in frequency gives 20 to 200.
constexpr float nats_per_octave = 3.5f;
/// A fit has to leave this share of the error or less. It gains a little from noise
/// alone.
constexpr float clearly_better = 0.7f;
/// Running taps have seen far more symbols than a fit, so on the same channel a fit has
/// to leave this share. On a new channel it is the fit that will improve faster.
constexpr float refit_on_same_channel = 0.6f;
constexpr float refit_on_new_channel = 1.5f;
/// Times the error that training last showed, from which the channel counts as new.
constexpr float new_channel = 3;
/// Training sequences that need no fit, after one that did no better on a noisy link.
constexpr int fits_spared = 8;

/// A fit that leaves half of a sequence's power has not found it. Below lock it may leave
/// more: noise alone lets a fit explain the power of far fewer symbols than these.
constexpr float unexplained = 0.5f;
constexpr float symbols_explained_by_chance = 24;
/// Training errors above this many times lock mean that decisions would spoil the taps.
constexpr float untrustworthy = 2;
/// Symbols for which a training sequence speaks for the link.
constexpr index training_lasts = 16384;

/// Random data shows lock only with its power within this factor of the constellation's.
/// One ring of a QAM could be any other signal.
constexpr float representative_power = 1.5f;
/// Symbols of such data that make a lock. The first block alone cannot show a tone.
constexpr index proving = 96;
/// A memory below this, in symbols, may be fading: a large error is then a reason to
/// adapt. But a new fit's is as short, and no fading raises the error by `crashed`.
constexpr float fading_memory = 256;
constexpr float crashed = 8;
/// One lost block is a cluster of impulses. This many lost symbols are a dropout.
constexpr index dropout = 64;
/// After this many, what has come to stay is taken to be the signal.
constexpr index longest_coast = 8192;

/// Remedies are tried on each of the first blocks of a spell of trouble. Then they are
/// spaced out, as the trouble is likely to be noise alone.
constexpr index eager_blocks = 8;
constexpr index patient_blocks = 64;
constexpr index patient_spacing = 4;
constexpr index idle_spacing = 16;

} // namespace gr::robust::dsp::thresholds
