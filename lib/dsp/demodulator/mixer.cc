// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/mixer.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

mixer::mixer(double sps, double carrier, offset_corrector::input_kind kind)
    : stage(static_cast<index>(32 * sps) + 4096), // for the down-converter, or a search
      d_carrier(carrier),
      d_corrector(sps, kind),
      d_blanker(sps, carrier)
{
}

bool mixer::step()
{
    index count = d_blanker.next();
    for (; count == 0 && !d_blanker.input().finished(); count = d_blanker.next()) {
        if (const index corrected = d_corrector.next(); corrected > 0) {
            d_blanker.input().push(d_corrector.samples(), corrected);
        } else if (input().finished()) {
            d_blanker.input().finish();
        } else {
            return false;
        }
    }
    if (count == 0) {
        fill_zeros(append(offset_corrector::block_samples),
                   offset_corrector::block_samples);
        return true;
    }
    const auto phase =
        static_cast<float>(wrapped(d_carrier * static_cast<double>(end())));
    const conditioning turn{ no_limit, 1, phase, static_cast<float>(d_carrier) };
    condition(d_blanker.samples(), count, turn, append(count));
    return true;
}

} // namespace gr::robust::dsp
