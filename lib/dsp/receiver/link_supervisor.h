// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/block_report.h"
#include "dsp/receiver/lock_detector.h"

#include <cstdint>

namespace gr::robust::dsp {

enum class link_state {
    idle,      ///< there is no estimate of the channel
    acquiring, ///< there is one, but neither training nor lock speaks for it
    tracking,  ///< one of them does
    coasting,  ///< the input is not the signal, so everything holds
};

/// What to do with a block that has been evaluated.
enum class link_action {
    hold,       ///< let the carrier and the clock run on
    follow,     ///< follow the carrier, the clock and the level
    learn,      ///< and adapt the taps
    take_level, ///< hold, and take the input's level for the signal's from now on
    start_over, ///< the estimate is nonsense
};

/// What became of a training tag.
enum class tag_outcome {
    rejected,  ///< no training sequence is there
    confirmed, ///< the running estimate explains it
    unbeaten,  ///< it does so poorly, but a fit did no better
    replaced,  ///< by a fit, or by a new gain and phase
    forced, ///< by a fit that did not find the sequence, since there is nothing to lose
};

/// Owns the state of a link. Measurements go in and actions come out; it never touches a
/// sample or a tap. docs/architecture.md has the transitions.
class ROBUST_API link_supervisor
{
public:
    explicit link_supervisor(const slicer& points) : d_detector(points) {}

    link_state state() const { return d_coasted > 0 ? link_state::coasting : d_state; }
    bool is_idle() const { return d_state == link_state::idle; }
    bool locked() const
    {
        return d_state == link_state::tracking && d_detector.is_close();
    }
    /// False if the decisions look like those on noise.
    bool sees_signal() const { return !d_detector.is_noise_like(); }
    /// True if the link is known to be up, or was when it began to coast.
    bool has_link() const
    {
        return d_state == link_state::tracking || (!is_idle() && sees_signal());
    }
    const lock_detector& errors() const { return d_detector; }
    /// The typical mean |e|^2.
    float noise() const { return d_detector.typical_error() / median_to_mean; }
    /// The error on the last training symbols.
    float training_error() const { return d_training_error; }
    std::uint64_t dropouts() const { return d_dropouts; }
    std::uint64_t slips() const { return d_slips; }

    /// Forgets the link.
    void reset();
    /// An estimate has come from nowhere: given taps, or a transparent filter.
    void begin();

    // Before a block is judged, the receiver may try remedies on it.

    bool is_marginal(float error) const
    {
        return error > thresholds::marginal * d_detector.lock_error();
    }
    /// True if this error alone cannot tell whether the carrier is followed.
    bool needs_direction(float error) const
    {
        return is_marginal(error) || d_detector.exceeds(error, thresholds::raised);
    }
    /// The block deserves a look in short pieces.
    bool is_troubled(const block_report& block) const;
    bool suspects_carrier(const block_report& block) const;
    bool suspects_gain(const block_report& block) const;
    /// It is `nats` likelier than the usual one, at `widening` times the bandwidth.
    bool accepts_wider_loop(const block_report& after, float nats, float widening) const;
    bool accepts_new_gain(const block_report& after) const;
    /// In a long spell of trouble, only some blocks are worth more than the least work.
    bool is_probe_due() const;
    /// Counts the attempts at a remedy, so that each can try something else.
    index attempt() const;

    link_action judge(const block_report& block);

    // A "misfit" is the share of a training sequence's power that is not explained.

    /// True if this error on a training sequence calls for no fit.
    bool confirms(float error) const;
    float misfit_to_beat(float misfit, float error) const;
    bool is_genuine(float misfit, index symbols) const;
    /// `error` is that of the estimate which goes on.
    void on_tag(tag_outcome outcome, float error);

    bool accepts_blind_fit(float error, float running_error) const;
    /// It is `anchored` if known symbols have set its rotation.
    void on_blind_fit(float error, bool anchored);

private:
    bool has_stepped(const block_report& block) const;
    bool is_lost(const block_report& block) const;
    index probe_spacing() const;
    bool may_try_remedy(const block_report& block) const;
    link_action coast(const block_report& block);
    void update_state(const block_report& block);
    void restart(link_state state, float error);

    lock_detector d_detector;
    link_state d_state = link_state::idle; // never coasting, which interrupts it
    index d_coasted = 0;                   // symbols
    index d_coasted_on_input = 0;          // those that were not silent
    index d_troubled_blocks = 0;
    index d_representative = 0; // symbols in a row that could make a lock
    bool d_level_was_off = false;

    index d_since_training = thresholds::training_lasts;
    float d_training_error = 1;
    float d_fitted_error = 1; // at the last fit, or the last that it could not beat
    int d_fits_to_spare = 0;

    /// Whether the symbols' alignment and rotation are those of the link so far.
    enum class continuity { none, kept, broken } d_continuity = continuity::none;
    std::uint64_t d_dropouts = 0;
    std::uint64_t d_slips = 0;
};

} // namespace gr::robust::dsp
