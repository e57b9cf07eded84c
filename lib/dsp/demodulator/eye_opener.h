// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/clock_recovery.h"
#include "dsp/demodulator/window_fit.h"
#include "dsp/simd/polyphase.h"

namespace gr::robust::dsp {

/// Least-squares CMA ahead of the carrier recovery, for echoes that hide the line of
/// QPSK. It needs no carrier. Unless it clearly helps, the samples pass unchanged.
class eye_opener final : public stage
{
public:
    explicit eye_opener(clock_recovery& input);

    /// In symbols.
    static index latency() { return (reach + 1) * block_symbols + num_taps; }

private:
    static constexpr index block_symbols = window_fit::block_symbols;
    static constexpr index num_taps = 15;
    /// Blocks that it looks ahead, and that it fits.
    static constexpr index reach = 5;
    static constexpr index window = 8;

    /// What is known once a block has been seen.
    struct state {
        float level = 0;
        position first = 0; ///< block of the same burst
        /// The modulus' mean square error, with no filter and with taps from earlier
        /// blocks.
        float plain = 0;
        float filtered = 0;
        bool helps = false;
        std::array<float, padded(num_taps)> re{};
        std::array<float, padded(num_taps)> im{};

        planar taps() { return { re.data(), im.data() }; }
    };

    bool step() override;
    const_planar samples_of(position number) const;
    float dispersion(const_planar symbols, index stride);
    float filter(position number, state& with);
    void learn(position number);

    clock_recovery& d_input;
    window_fit d_fit;
    polyphase d_samples;
    history<state, 8> d_states;
    position d_learnt = 0;
    planar_buffer d_symbols{ block_symbols };
    float_buffer d_gains{ block_symbols };
    float_buffer d_weights{ block_symbols };
};

} // namespace gr::robust::dsp
