// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"

namespace gr::robust::dsp {

/// A second filter and block, to try a change on before it is adopted.
struct trial {
    trial(const filter_shape& shape, index capacity)
        : candidate(shape),
          block(shape, capacity)
    {
    }

    /// Tries `running` with its output times `factor`, then fits that gain to the run's
    /// decisions, and the phase too if `with_phase`.
    void refit_gain(const symbol_run& run,
                    const filter& running,
                    complex factor,
                    bool with_phase,
                    const slicer& points);

    filter candidate;
    segment block;
};

} // namespace gr::robust::dsp
