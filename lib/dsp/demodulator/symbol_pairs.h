// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/symbol_stage.h"

namespace gr::robust::dsp {

/// Makes each OQPSK symbol from the two real ones of its axes.
class symbol_pairs final : public symbol_stage
{
public:
    explicit symbol_pairs(symbol_stage& input) : d_input(input) {}

    receiver_status status() const override { return d_input.status(); }
    index latency() const override { return d_input.latency() + 2 * block_symbols; }

private:
    static constexpr index block_symbols = 32;

    bool step() override
    {
        const position first = end();
        if (!d_input.extend_to(2 * (first + block_symbols))) {
            return false;
        }
        const float* halves = d_input.at(2 * first).re;
        const planar out = append(block_symbols);
        for (index t = 0; t < block_symbols; ++t) {
            // Two quarter turns a symbol were taken off with the carrier.
            const float sign = t % 2 == 0 ? 1 : -1;
            out.set(t, { sign * halves[2 * t], sign * halves[2 * t + 1] });
            d_notes[first + t] = d_input.notes(2 * (first + t));
        }
        return true;
    }

    symbol_stage& d_input;
};

} // namespace gr::robust::dsp
