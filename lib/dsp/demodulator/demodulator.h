// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/settings.h"
#include "dsp/demodulator/symbol_stage.h"
#include "dsp/receiver/sample_source.h"
#include "dsp/soft/demapper.h"

#include <gnuradio/robust/demodulator_status.h>

#include <memory>

namespace gr::robust::dsp {

class adaptive_receiver;
class clock_recovery;
class matched_filter;
class mixer;

/// The engine of the demodulator, for one stream. It builds the chain of stages that the
/// signal needs. Feed push(), then call next() until it gives nothing.
class ROBUST_API demodulator
{
public:
    static constexpr index block_symbols = 64;

    explicit demodulator(const demodulator_design& design);

    /// Stores as many samples as fit, and returns how many.
    index push(const complex* samples, index count);
    index push(const float* samples, index count);
    position pushed() const;
    /// No more samples will come.
    void finish();
    /// No more symbols are wanted either.
    void abandon() { d_is_last_block = true; }

    /// The size of the next block: 0 if more input is needed, or none is left.
    index next();

    // Of the last block:

    const complex* symbols() const { return d_symbols.data(); }
    const symbol_notes& notes(index t) const { return d_last->notes(d_first + t); }
    /// The input sample from which the next symbol is nearer than symbol t.
    position end_of(index t) const;
    /// bits() for each symbol. The noise is learnt from the blocks for which it is
    /// called.
    const float* soft_bits();

    /// 0 unless the constellation's size is a power of two.
    index bits() const { return d_demapper ? d_demapper->bits() : 0; }
    demodulator_status status() const;
    /// In input samples, at worst.
    index latency() const { return d_latency; }

private:
    template <typename Stage, typename... Arguments>
    Stage& add(Arguments&&... arguments);
    void build_front_end(const demodulator_design& design);
    symbol_stage& build_receiver(const demodulator_design& design);
    bool is_past_end(index t) const;
    void update_status();

    double d_sps;
    double d_carrier;
    waveform d_signal;
    slicer d_points;
    std::vector<std::unique_ptr<stage>> d_stages;
    mixer* d_mixer = nullptr;
    matched_filter* d_filter = nullptr;
    adaptive_receiver* d_receiver = nullptr;
    symbol_stage* d_last = nullptr;
    double d_delay = 0; // of the stages so far, in symbols
    index d_latency = 0;

    std::optional<demapper> d_demapper;
    float d_soft_scale;
    position d_first = 0; // of the last block
    index d_count = 0;
    bool d_is_last_block = false;
    demodulator_status d_status;
    std::array<complex, block_symbols + max_lanes> d_symbols{};
    std::vector<float> d_soft_bits;
};

} // namespace gr::robust::dsp
