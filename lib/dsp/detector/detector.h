// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel_fit.h"
#include "dsp/detector/channel_tracker.h"
#include "dsp/detector/path_buffer.h"
#include "dsp/detector/sequence_search.h"
#include "dsp/receiver/receiver_engine.h"
#include "dsp/simd/polyphase.h"

namespace gr::robust::dsp {

struct detector_design {
    int sps;
    std::vector<complex> points;
    std::vector<int> labels;
    std::vector<complex> training_sequence;
};

/// What may change while it runs. include/gnuradio/robust/sequence_detector.h explains
/// each.
struct detector_options {
    bool adapt_after_training = true;
    bool track_carrier = true;
    int effort = 64;
};

/// Finds the likeliest symbol sequence under heavy-tailed noise. Multipath and
/// oversampling spread a symbol over several samples, so one that an impulse has hit is
/// outvoted.
class ROBUST_API detector final : public receiver_engine
{
public:
    detector(const detector_design& design, const detector_options& options);

    symbol_stream& input() override { return d_stream; }
    void begin_stream() override;
    symbol_span next() override;
    const complex* symbols() const override { return d_symbols.data(); }
    bool awaits_training() const override { return d_waiting; }
    receiver_status status() const override;

    /// The last block's, bits() for each symbol.
    const float* soft_bits();
    index bits() const { return d_labels.is_binary() ? d_labels.bits() : 0; }

    /// In input samples, at worst.
    index latency() const
    {
        return d_stream.latency() + (decision_depth + 2 * block_symbols) * d_sps;
    }

    /// From the constellation to the input, a sample apart, at the carrier's present
    /// phase.
    std::vector<complex> impulse_response() const;
    /// The index in that of the sample that a training tag marks.
    index cursor() const
    {
        return d_waiting ? 0 : d_tracker.estimate().precursors() * d_sps;
    }
    /// With its scale at the input's level.
    noise_model noise() const;

    const detector_options& options() const { return d_options; }
    void set_options(const detector_options& options);

    /// Forgets the channel, and waits for training again.
    void reset() { d_reset_due = true; }

private:
    static constexpr index block_symbols = soft_batch;
    /// A symbol comes out once the search is this many steps past it.
    static constexpr index decision_depth = 64;

    /// What a mark was found to be, kept while the old path comes out.
    struct mark_verdict {
        position mark = -1;
        bool genuine = false;
        std::optional<float> new_channel; ///< the fit's error, if it is to be adopted
    };

    bool work();
    bool has_decided() const;
    bool answer_mark(position start);
    void adopt_fit(float error);
    void close_path();
    void detect_block(index count);
    float search(index count, std::optional<const_planar> known, bool closing);

    index d_sps;
    detector_options d_options;
    bit_labels d_labels;
    index d_fit_symbols;
    symbol_stream d_stream;
    channel_fit d_fit;
    channel_tracker d_tracker;
    search_model d_model;
    sequence_search d_search;
    path_buffer d_path;
    boost::circular_buffer<symbol_span> d_pending;
    planar_buffer d_samples;
    planar_buffer d_clipped;
    polyphase d_sample_phases;
    polyphase d_clipped_phases;
    planar_buffer d_ahead{ search_model::width * block_symbols };
    planar_buffer d_observed{ search_model::width * block_symbols };

    bool d_waiting = true;
    bool d_reset_due = false;
    bool d_closed =
        false;            // the path is final, and comes out before anything else is done
    index d_released = 0; // symbols of the last block, still in the path
    mark_verdict d_verdict;
    float d_fitted_error = 0;
    bool d_was_locked = false;
    index d_since_build = 0;
    std::array<complex, block_symbols> d_symbols{};
    std::vector<float> d_soft_bits;
};

} // namespace gr::robust::dsp
