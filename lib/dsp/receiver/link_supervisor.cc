// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/link_supervisor.h"

namespace gr::robust::dsp {

namespace limits = thresholds;

void link_supervisor::restart(link_state state, float error)
{
    d_detector.restart(error);
    d_state = state;
    d_coasted = d_coasted_on_input = d_troubled_blocks = d_representative = 0;
    d_training_error = d_fitted_error = d_detector.typical_error();
    d_fits_to_spare = 0;
}

void link_supervisor::reset()
{
    restart(link_state::idle, 1);
    d_since_training = limits::training_lasts;
    d_continuity = continuity::none;
}

void link_supervisor::begin()
{
    reset();
    d_state = link_state::acquiring;
}

/// The power alone proves nothing: a run of inner points changes it too, and is decided
/// as well as ever.
bool link_supervisor::has_stepped(const block_report& block) const
{
    return block.level_stepped && !d_detector.is_clean(block.error) &&
           (block.symbols == pattern::random || !d_detector.is_usual(block.error));
}

bool link_supervisor::is_lost(const block_report& block) const
{
    if (block.silent || has_stepped(block)) {
        return true;
    }
    if (block.training || block.unsupervised || !d_detector.has_jumped(block.error)) {
        return false;
    }
    const bool fades = block.fading && state() == link_state::tracking &&
                       !d_detector.exceeds(block.error, limits::crashed);
    return block.symbols != pattern::random ||
           (block.error > d_detector.lock_error() && !fades);
}

bool link_supervisor::is_troubled(const block_report& block) const
{
    return !is_idle() && !block.silent &&
           (d_coasted > 0 || has_stepped(block) || d_detector.has_jumped(block.error));
}

index link_supervisor::probe_spacing() const
{
    if (d_troubled_blocks < limits::eager_blocks) {
        return 1;
    }
    return d_troubled_blocks < limits::patient_blocks ? limits::patient_spacing
                                                      : limits::idle_spacing;
}

bool link_supervisor::is_probe_due() const
{
    return d_troubled_blocks % probe_spacing() == 0;
}

index link_supervisor::attempt() const
{
    return probe_spacing() > 1 ? d_troubled_blocks / probe_spacing() : 0;
}

bool link_supervisor::may_try_remedy(const block_report& block) const
{
    return !is_idle() && !block.silent &&
           (is_probe_due() || block.level_stepped != d_level_was_off);
}

bool link_supervisor::suspects_carrier(const block_report& block) const
{
    // The points of a QAM that spins scatter in every direction.
    const bool spins = d_detector.exceeds(block.error, limits::raised) &&
                       !d_detector.is_clean(block.error);
    const float angle = block.gain_error.imag();
    const float deviations_squared =
        angle * angle * static_cast<float>(block.count) / block.phase_variance;
    const bool turned =
        is_marginal(block.error) &&
        deviations_squared > limits::turned_deviations * limits::turned_deviations;
    return (spins || turned || block.turns_away ||
            block.tangential_share > limits::turning_share) &&
           !has_stepped(block) && may_try_remedy(block);
}

bool link_supervisor::suspects_gain(const block_report& block) const
{
    return (has_stepped(block) || d_detector.has_jumped(block.error)) &&
           may_try_remedy(block);
}

/// Impulses raise the errors too, but no phase explains them.
bool link_supervisor::accepts_wider_loop(const block_report& after,
                                         float nats,
                                         float widening) const
{
    const bool explained = !d_detector.exceeds(after.error, limits::raised) &&
                           !after.turns_away &&
                           (after.error < d_detector.lock_error() ||
                            (sees_signal() && d_detector.is_usual(after.error)));
    return explained &&
           nats > limits::nats_per_octave * std::max(std::log2(widening), 1.0f);
}

bool link_supervisor::accepts_new_gain(const block_report& after) const
{
    return !after.silent && !after.diverged && d_detector.is_usual(after.error);
}

link_action link_supervisor::judge(const block_report& block)
{
    if (block.diverged) {
        return link_action::start_over;
    }
    if (is_idle()) {
        return link_action::hold;
    }
    const bool lost = is_lost(block);
    d_troubled_blocks = lost || !sees_signal() ? d_troubled_blocks + 1 : 0;
    d_level_was_off = block.level_stepped;
    d_since_training =
        block.training ? 0
                       : std::min(d_since_training + block.count, limits::training_lasts);
    if (lost) {
        return coast(block);
    }
    if (block.self_driven && d_detector.is_close()) {
        return link_action::start_over;
    }
    d_coasted = d_coasted_on_input = 0;
    const float share = is_marginal(block.error) ? block.tangential_share : 1;
    d_detector.observe(block.error * std::max(share / limits::circular_share, 1.0f),
                       block.error_energy,
                       block.count);
    if (block.training) {
        d_training_error += (std::min(block.error, 1.0f) - d_training_error) / 2;
    }
    update_state(block);

    // Wrong decisions explain part of the noise away, and drag the taps with them.
    const bool trusted =
        block.training || d_detector.is_close() ||
        d_training_error < limits::untrustworthy * d_detector.lock_error() ||
        d_since_training == limits::training_lasts;
    return trusted && block.symbols == pattern::random && !block.regained
               ? link_action::learn
               : link_action::follow;
}

link_action link_supervisor::coast(const block_report& block)
{
    if (d_coasted < limits::dropout && d_coasted + block.count >= limits::dropout &&
        d_state == link_state::tracking) {
        ++d_dropouts;
        d_continuity = continuity::broken;
    }
    d_detector.miss(block.error_energy, block.count);
    d_coasted += block.count;
    d_coasted_on_input += block.silent ? 0 : block.count;
    if (d_coasted_on_input <= limits::longest_coast) {
        return link_action::hold;
    }
    restart(link_state::acquiring, 1);
    d_troubled_blocks = limits::patient_blocks;
    d_since_training = limits::training_lasts;
    return link_action::take_level;
}

void link_supervisor::update_state(const block_report& block)
{
    // A carrier alone would fit any constellation, so it can keep a lock but not make
    // one.
    const bool representative = block.symbols != pattern::tone &&
                                block.symbol_power < limits::representative_power &&
                                block.symbol_power > 1 / limits::representative_power;
    d_representative =
        representative ? std::min(d_representative + block.count, limits::proving) : 0;
    if (d_detector.is_close() && d_representative == limits::proving) {
        d_state = link_state::tracking;
    } else if (!sees_signal() && d_since_training == limits::training_lasts) {
        d_state = link_state::acquiring;
    }

    if (d_continuity == continuity::none) {
        d_continuity = locked() ? continuity::kept : continuity::none;
    } else if (d_detector.typical_error() > limits::slipping * d_detector.lock_error()) {
        d_continuity = continuity::broken;
    } else if (d_continuity == continuity::broken &&
               d_detector.typical_error() < d_detector.lock_error() / limits::slipping &&
               d_detector.is_usual(block.error)) {
        ++d_slips;
        d_continuity = continuity::kept;
    }
}

bool link_supervisor::confirms(float error) const
{
    if (d_fits_to_spare > 0 && error < limits::usual * d_fitted_error) {
        return true;
    }
    const float before = std::min(d_detector.typical_error(), d_fitted_error);
    return locked() && error < d_detector.lock_error() &&
           error < std::max(limits::jumped * before,
                            limits::negligible * d_detector.lock_error());
}

float link_supervisor::misfit_to_beat(float misfit, float error) const
{
    const bool same_channel =
        error <
        limits::new_channel * std::max(d_detector.typical_error(), d_training_error);
    return misfit *
           (same_channel ? limits::refit_on_same_channel : limits::refit_on_new_channel);
}

bool link_supervisor::is_genuine(float misfit, index symbols) const
{
    const float by_chance =
        1 - limits::symbols_explained_by_chance / static_cast<float>(symbols);
    // A link that is up shows how well its own sequence would be explained.
    const bool is_up = state() == link_state::tracking && sees_signal();
    const float expected =
        locked() ? 0 : limits::new_channel * d_training_error / median_to_mean;
    return misfit < std::max(limits::unexplained,
                             is_up ? std::min(expected, by_chance) : by_chance);
}

void link_supervisor::on_tag(tag_outcome outcome, float error)
{
    switch (outcome) {
    case tag_outcome::rejected:
        return;
    case tag_outcome::forced:
        restart(link_state::acquiring, error);
        d_continuity = continuity::broken;
        return;
    case tag_outcome::replaced:
        restart(link_state::tracking, error);
        break;
    case tag_outcome::unbeaten:
        d_fitted_error =
            std::min(error, limits::unexplained * median_to_mean / limits::usual);
        d_fits_to_spare = limits::fits_spared;
        break;
    case tag_outcome::confirmed:
        d_fits_to_spare = std::max(d_fits_to_spare - 1, 0);
        break;
    }
    d_state = link_state::tracking;
    d_continuity = continuity::kept;
}

/// A new fit can slip by a symbol or a turn, so it has to be clearly better than a link.
bool link_supervisor::accepts_blind_fit(float error, float running_error) const
{
    return error < running_error * (has_link() ? limits::clearly_better : 1) &&
           d_detector.exceeds(running_error, 0) &&
           (!has_link() || locked() || error < d_detector.recent_error());
}

void link_supervisor::on_blind_fit(float error, bool anchored)
{
    restart(anchored ? d_state : link_state::acquiring, error);
    if (!anchored && d_continuity == continuity::kept) {
        d_continuity = continuity::broken;
    }
}

} // namespace gr::robust::dsp
