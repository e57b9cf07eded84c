// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/link.h"

namespace gr::robust::dsp {

/// What to do at a training tag.
struct candidate {
    tag_outcome outcome = tag_outcome::rejected;
    /// The estimator's fit takes over. If not, its estimate goes on with what follows.
    bool is_fit = false;
    position start = 0; ///< the first training symbol's own sample
    dsp::correction correction;
    float error = 1;
};

/// Judges a training tag. The choices are the running estimate, on its own symbol grid or
/// on the tag's; that estimate with a new gain and phase; and a new fit. It changes
/// nothing.
class acquirer
{
public:
    acquirer(const sample_source& source,
             const symbol_schedule& schedule,
             const link& known,
             symbol_estimator& estimator)
        : d_source(source),
          d_schedule(schedule),
          d_link(known),
          d_estimator(estimator)
    {
    }

    /// The input holds `present` symbols from the mark.
    candidate examine(position mark, index present) const;

private:
    struct scored {
        candidate choice;
        training_score score;
    };

    block_request training_at(position start, const symbol_run& marked) const;
    scored running_at(position start, const symbol_run& marked) const;
    scored regained(scored running, const symbol_run& marked) const;
    float fit(symbol_run marked, index present, float misfit_to_beat) const;

    const sample_source& d_source;
    const symbol_schedule& d_schedule;
    const link& d_link;
    symbol_estimator& d_estimator;
};

} // namespace gr::robust::dsp
