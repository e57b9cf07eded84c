// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/buffered_block.h"
#include "blocks/status_report.h"
#include "blocks/tag_queue.h"
#include "dsp/equalizer/equalizer.h"

#include <mutex>

namespace gr::robust {

/// The ports, tags and messages around the equalizer engine.
class equalizer_ports : public buffered_block
{
protected:
    equalizer_ports(const dsp::equalizer_design& design,
                    const std::string& training_start_tag);

    /// Calls action(engine) under the lock.
    template <typename Action>
    auto with_engine(Action action) const
    {
        const std::lock_guard lock(d_mutex);
        return action(d_engine);
    }

    status_port d_status{ *this, 10000 };

private:
    int absorb(const gr_vector_const_void_star& inputs, int offset, int count) override;
    int emit(gr_vector_void_star& outputs, int offset, int room) override;
    void end_input() override;
    void end_output() override;

    bool equalize_block(std::size_t num_outputs);
    void place_tags(std::uint64_t first_item, dsp::index count, int num_outputs);
    void send_status();
    void log_trouble(bool at_end);

    mutable std::mutex d_mutex;
    mutable dsp::equalizer d_engine;
    pmt::pmt_t d_training_key;
    std::vector<gr::tag_t> d_new_tags;
    tag_queue d_tags;
    dsp::symbol_span d_span;
    dsp::index d_emitted = 0; // of d_span
    std::vector<gr_complex> d_taps;
    bool d_training_seen = false;
    fault_log_limiter d_fault_log;
};

} // namespace gr::robust
