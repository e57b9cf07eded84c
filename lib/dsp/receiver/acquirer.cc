// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/acquirer.h"

#include "dsp/estimation/recursive_solver.h"

namespace gr::robust::dsp {

block_request acquirer::training_at(position start, const symbol_run& marked) const
{
    symbol_run run = marked;
    run.samples = d_source.samples(start);
    return d_link.request(run, start - d_source.now());
}

acquirer::scored acquirer::running_at(position start, const symbol_run& marked) const
{
    const block_request training = training_at(start, marked);
    const training_score score =
        d_link.supervisor.is_idle() ? training_score{} : d_estimator.score(training);
    return { { tag_outcome::confirmed, false, start, training.correction, score.error },
             score };
}

acquirer::scored acquirer::regained(scored running, const symbol_run& marked) const
{
    block_request training = training_at(running.choice.start, marked);
    complex factor =
        std::sqrt(d_link.level.nominal_power()) / std::sqrt(running.score.input_power);
    for (int round = 0; round < 4 && d_link.turn(training.correction, factor); ++round) {
        running.score = d_estimator.score(training);
        factor = 1.0f + running.score.gain_error;
    }
    return { { tag_outcome::replaced,
               false,
               running.choice.start,
               training.correction,
               running.score.error },
             running.score };
}

float acquirer::fit(symbol_run marked, index present, float misfit_to_beat) const
{
    const index known = marked.count;
    marked.count = present;
    // Only a link that is still up is known to come from the same clock.
    marked.timing = { 0, d_link.supervisor.locked() ? marked.timing.rate : 0 };
    const carrier_loop& loop = d_link.carrier;
    return d_estimator.fit(
        { marked,
          known,
          d_schedule.is_plain(),
          d_source.due_hints(),
          d_link.supervisor.has_link() ? loop.nco().frequency : loop.trusted_frequency(),
          d_link.options.track_carrier,
          misfit_to_beat });
}

candidate acquirer::examine(position mark, index present) const
{
    const link_supervisor& supervisor = d_link.supervisor;
    symbol_run marked = d_source.run(mark, present).first(d_schedule.length());
    marked.known = d_schedule.sequence();
    if (marked.level == 0 ||
        (marked.count < d_estimator.size().fewest_to_fit && !supervisor.is_idle())) {
        // Too few symbols to judge take part in the ordinary updates, and no more.
        candidate unjudged = running_at(mark, marked).choice;
        unjudged.outcome = marked.count == d_schedule.length() && marked.level > 0
                               ? tag_outcome::confirmed
                               : tag_outcome::rejected;
        return unjudged;
    }

    const auto settled = [&](const scored& running) {
        return d_link.options.adapt_after_training &&
               supervisor.confirms(running.score.error);
    };
    scored kept = running_at(d_source.now(), marked);
    if (mark != d_source.now() && !settled(kept)) {
        const scored moved = running_at(mark, marked);
        kept = moved.score.misfit < kept.score.misfit ? moved : kept;
    }
    if (!d_estimator.is_supervised()) {
        if (supervisor.is_idle() ||
            recursive_solver::is_lost(kept.score.error, supervisor.training_error())) {
            fit(marked, present, 0);
            return { tag_outcome::replaced, true, mark, {}, 1 };
        }
        return kept.choice;
    }
    if (settled(kept)) {
        return kept.choice;
    }

    kept.choice.outcome = tag_outcome::unbeaten;
    if (kept.score.input_power > 0) {
        const scored turned = regained(kept, marked);
        kept = turned.score.misfit < thresholds::clearly_better * kept.score.misfit
                   ? turned
                   : kept;
    }
    const float to_beat = supervisor.misfit_to_beat(kept.score.misfit, kept.score.error);
    const float fitted = fit(marked, present, to_beat);
    if (supervisor.is_genuine(std::min(fitted, kept.score.misfit), marked.count)) {
        return fitted < to_beat ? candidate{ tag_outcome::replaced, true, mark, {}, 1 }
                                : kept.choice;
    }
    if (!supervisor.has_link() && fitted < to_beat) {
        return { tag_outcome::forced, true, mark, {}, 1 };
    }
    return {};
}

} // namespace gr::robust::dsp
