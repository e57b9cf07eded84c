// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/settings.h"
#include "dsp/demodulator/spectrum.h"
#include "dsp/demodulator/stage.h"

namespace gr::robust::dsp {

/// Finds the centre of a signal's band to about 0.03 symbol rates, whatever its
/// constellation. It slides the pulse's spectrum over the input's log spectrum, in which
/// the band's edges count for more than an echo's ripple or a tone.
class band_finder
{
public:
    /// There is an estimate for each hop of this many samples, at working_sps.
    static constexpr index hop = spectrum::size / 2;
    /// Hops that it looks at to either side.
    static constexpr index reach = 2;

    /// In cycles a symbol.
    struct estimate {
        float best = 0;
        float steady = 0; ///< moves only when `best` is clearly better
    };

    band_finder(const std::vector<float>& pulse, float max_offset);

    /// False if the offset is known to be too small to matter.
    bool is_needed() const { return d_candidates.size() > 1; }

    /// Moves on to this hop. Returns false if that needs more input.
    bool find(stage& input, position number);
    estimate found() const { return d_found; }

private:
    static constexpr index num_bands = 64;
    using bands = std::array<float, num_bands>;

    struct candidate {
        float centre;
        bands shape;
    };

    void transform(const_planar frame);
    void choose(const bands& levels);

    spectrum d_spectrum{ spectrum::size };
    planar_buffer d_clipped{ spectrum::size };
    history<bands, 8> d_powers;
    position d_measured = 0;
    std::vector<candidate> d_candidates;
    std::size_t d_steady;
    estimate d_found;
};

} // namespace gr::robust::dsp
