// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/trial.h"

namespace gr::robust::dsp {

void trial::refit_gain(const symbol_run& run,
                       const filter& running,
                       complex factor,
                       bool with_phase,
                       const slicer& points)
{
    candidate = running;
    for (int round = 0;; ++round) {
        candidate.turn(with_phase ? factor : std::abs(factor));
        block.evaluate(run, candidate, points);
        factor =
            1.0f +
            block.weigh({ criterion::correntropy, block.median_error() }).gain_error();
        if (round == 3 || !(power_of(factor) > 1e-4f && power_of(factor) < 1e4f)) {
            return;
        }
    }
}

} // namespace gr::robust::dsp
