// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/detector.h"

#include "dsp/checks.h"

namespace gr::robust::dsp {
namespace {

receiver::estimator_factory factory_for(const detector_design& design)
{
    const index sps = in_range("sps", design.sps, 1, channel::max_sps);
    return [sps](const slicer& points, const symbol_schedule& schedule) {
        return std::make_unique<sequence_estimator>(sps, points, schedule);
    };
}

} // namespace

detector::detector(const detector_design& design, const detector_options& options)
    : receiver(design.sps,
               design.points,
               design.training_sequence,
               sequence_estimator::fewest_training,
               factory_for(design)),
      d_estimator(static_cast<sequence_estimator&>(estimator())),
      d_labels(design.labels),
      d_soft_bits(sequence_estimator::block_symbols * d_labels.bits())
{
    set_options(options);
}

void detector::set_options(const detector_options& options)
{
    in_range("effort", options.effort, 1, sequence_search::max_effort);
    receiver::set_options(options);
    d_estimator.set_effort(options.effort);
    d_options = options;
}

const float* detector::soft_bits()
{
    d_estimator.soft_bits(d_labels, d_soft_bits.data());
    return d_soft_bits.data();
}

std::vector<complex> detector::impulse_response() const
{
    const channel& estimate = d_estimator.estimate();
    const correction applied = current_correction();
    const complex factor =
        std::polar(1 / applied.gain / points().scale(), two_pi * applied.carrier.phase);
    std::vector<complex> taps(d_estimator.has_channel() ? estimate.span() * estimate.sps
                                                        : 0);
    for (index n = 0; n < static_cast<index>(taps.size()); ++n) {
        taps[n] = estimate.response(n) * factor;
    }
    return taps;
}

index detector::cursor() const
{
    const channel& estimate = d_estimator.estimate();
    return d_estimator.has_channel() ? estimate.precursors() * estimate.sps : 0;
}

noise_model detector::noise() const
{
    const float gain = current_correction().gain;
    noise_model model = d_estimator.noise();
    model.law.scale = model.law.scale / gain / gain;
    return model;
}

} // namespace gr::robust::dsp
