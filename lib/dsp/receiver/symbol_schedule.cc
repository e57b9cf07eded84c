// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/symbol_schedule.h"

#include "dsp/checks.h"
#include "dsp/receiver/periodicity.h"

namespace gr::robust::dsp {

symbol_schedule::symbol_schedule(const std::vector<complex>& training_sequence,
                                 const slicer& points,
                                 index fewest)
    : d_length(static_cast<index>(in_range(
          "training_sequence length", training_sequence.size(), fewest, 1000000))),
      d_sequence(d_length)
{
    for (index t = 0; t < d_length; ++t) {
        const complex symbol = training_sequence[t];
        require(std::abs(symbol) <= 100 * points.scale(),
                "training_sequence",
                "finite and at the constellation's scale",
                symbol);
        d_sequence.set(t, symbol / points.scale());
    }
    d_is_plain = dsp::is_plain(d_sequence, std::min(d_length, opening));
}

} // namespace gr::robust::dsp
