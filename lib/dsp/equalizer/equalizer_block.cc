// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/equalizer_block.h"

namespace gr::robust::dsp {
namespace {

feedback_filter feedback_of(const filter& taps)
{
    return { taps.taps + taps.shape.forward_taps, taps.shape.feedback_taps };
}

} // namespace

equalizer_block::equalizer_block(const filter_shape& shape,
                                 const slicer& points,
                                 index capacity)
    : d_points(points),
      d_conditioner(shape.samples_for(capacity + 1)),
      d_samples(shape.samples_for(capacity + 1)),
      d_rows(shape, capacity)
{
}

void equalizer_block::evaluate(const symbol_run& run,
                               const filter& taps,
                               const correction& with,
                               pll* loop)
{
    load(run, taps, with);
    if (loop != nullptr) {
        d_rows.run_forward(taps, d_samples, run.count);
        loop->track(d_points.alphabet(),
                    d_rows.forward(),
                    run.count,
                    feedback_of(taps),
                    run.known.has_value(),
                    d_rows.desired());
    }
    decide(run, taps, loop);
}

void equalizer_block::repeat(const symbol_run& run,
                             const filter& taps,
                             const correction& with,
                             pll* loop)
{
    load(run, taps, with);
    decide(run, taps, loop);
}

void equalizer_block::load(const symbol_run& run,
                           const filter& taps,
                           const correction& with)
{
    d_input = d_conditioner.load(
        run, with, -taps.cursor(), taps.shape.samples_for(run.count), d_samples);
    if (run.known) {
        copy(*run.known, run.count, d_rows.desired());
    }
}

/// A receiver's oscillator acts after the channel, so its phase comes off before the
/// taps.
void equalizer_block::decide(const symbol_run& run, const filter& taps, pll* loop)
{
    if (loop != nullptr) {
        loop->derotate(
            d_samples, taps.shape.samples_for(run.count), taps.cursor(), run.sps);
    }
    d_rows.run_forward(taps, d_samples, run.count);
    if (run.known) {
        d_rows.add_feedback(taps);
    } else if (taps.shape.feedback_taps > 0) {
        d_points.decide_with_feedback(d_rows.forward(),
                                      run.count,
                                      feedback_of(taps),
                                      d_rows.outputs(),
                                      d_rows.desired());
    } else {
        d_points.decide(d_rows.forward(), run.count, d_rows.desired());
    }
    d_rows.measure();
}

} // namespace gr::robust::dsp
