// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/stage.h"
#include "dsp/receiver/sample_source.h"

namespace gr::robust::dsp {

/// Removes a radio's DC offset and IQ imbalance, or the wandering mean of baseband
/// levels. It corrects only what stands out of its estimates' noise, so a clean input is
/// left alone.
class offset_corrector
{
public:
    enum class input_kind { iq, passband, levels };
    static constexpr index block_samples = 256;

    offset_corrector(double sps, input_kind kind);

    sample_source& input() { return d_stream; }
    const sample_source& input() const { return d_stream; }
    index latency() const { return d_stream.latency(); }

    /// The size of the next block: 0 if more input is needed, or none is left.
    index next();
    const complex* samples() const { return d_samples.data(); }

private:
    /// A weighted mean that forgets.
    struct estimate {
        std::complex<double> sum;
        double weight = 0;
        double variance = 0; ///< of the sum

        void add(std::complex<double> value, double its_variance, double its_weight);
        void forget(double keep);
        std::complex<double> mean() const { return weight > 0 ? sum / weight : 0; }
        /// The mean, shrunk to 0 within three standard deviations of it.
        complex significant() const;
    };

    void measure(const_planar samples, index count);

    input_kind d_kind;
    double d_sps;
    index d_cell; // samples that are measured together
    index d_look_ahead;
    sample_source d_stream;
    position d_measured = 0;
    estimate d_dc;
    estimate d_image; // E x^2 / E |x|^2, which is twice the image's amplitude
    planar_buffer d_centred{ block_samples };
    std::array<complex, block_samples + max_lanes> d_samples{};
};

} // namespace gr::robust::dsp
