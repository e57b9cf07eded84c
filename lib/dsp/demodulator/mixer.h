// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/band_blanker.h"
#include "dsp/demodulator/offset_corrector.h"

namespace gr::robust::dsp {

/// The stage at the input's rate: corrects, blanks impulses before any filter can spread
/// them, and shifts the nominal carrier to 0. Endless silence follows a finished input.
class mixer final : public stage
{
public:
    mixer(double sps, double carrier, offset_corrector::input_kind kind);

    sample_source& input() { return d_corrector.input(); }
    const sample_source& input() const { return d_corrector.input(); }
    /// In samples.
    index latency() const { return d_corrector.latency() + d_blanker.latency(); }

private:
    bool step() override;

    double d_carrier;
    offset_corrector d_corrector;
    band_blanker d_blanker;
};

} // namespace gr::robust::dsp
