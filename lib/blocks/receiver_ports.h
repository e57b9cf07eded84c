// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/buffered_block.h"
#include "blocks/status_report.h"
#include "dsp/receiver/receiver.h"

#include <functional>
#include <mutex>

namespace gr::robust {

/// The ports, tags and messages around a receiver's engine.
class receiver_ports : public buffered_block
{
protected:
    struct output {
        std::size_t item_size;
        dsp::index items_per_symbol;
        bool repeats; ///< one item stands for the whole block
        /// The items of the engine's last block. It is called only if the port is
        /// connected.
        std::function<const void*()> fetch;
    };

    /// Output 0 is the symbols.
    receiver_ports(int sps, const std::string& training_start_tag);
    void add_output(output port);

    virtual dsp::receiver& engine() = 0;

    /// Guards the engine.
    mutable std::mutex d_mutex;
    status_port d_status{ *this, 10000 };

private:
    struct port_state {
        output format;
        const char* items = nullptr;
        dsp::index left = 0; // of the last block
    };

    int absorb(const gr_vector_const_void_star& inputs, int offset, int count) override;
    bool emit(gr_vector_void_star& outputs, int room, gr_vector_int& written) override;
    void end_input() override;
    void end_output() override;

    bool next_block(const gr_vector_int& written);
    void send_status();
    void log_trouble(bool at_end);

    std::vector<port_state> d_ports;
    int d_sps;
    pmt::pmt_t d_training_key;
    gr::tag_t d_slip_tag;
    bool d_training_seen = false;
    fault_log_limiter d_fault_log;
};

} // namespace gr::robust
