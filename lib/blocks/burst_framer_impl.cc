// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/buffered_block.h"
#include "blocks/constellation_points.h"
#include "blocks/status_report.h"
#include "dsp/frame/frame_codec.h"

#include <gnuradio/robust/burst_framer.h>

#include <deque>

namespace gr::robust {
namespace {

/// As many as GNU Radio's own message queues hold.
constexpr std::size_t most_queued = 8192;

class burst_framer_impl final : public burst_framer
{
public:
    burst_framer_impl(const digital::constellation_sptr& constellation,
                      const std::vector<gr_complex>& points,
                      int sps,
                      int tail,
                      bool fill_gaps)
        : gr::sync_block("burst_framer", complex_streams(0), complex_streams(1)),
          d_codec(points, labels_of(constellation)),
          d_sps(dsp::in_range("sps", sps, 1, 64)),
          d_tail(dsp::in_range("tail", tail, 0, 65536)),
          d_fill_gaps(fill_gaps)
    {
        message_port_register_in(pmt::mp("in"));
        set_msg_handler(pmt::mp("in"),
                        [this](const pmt::pmt_t& message) { accept(message); });
    }

    int work(int noutput_items,
             gr_vector_const_void_star& /*input_items*/,
             gr_vector_void_star& output_items) override
    {
        auto* out = static_cast<gr_complex*>(output_items[0]);
        if (d_sent == d_burst.size() && !start_burst()) {
            if (d_fill_gaps && !finished()) {
                std::fill_n(out, noutput_items, 0);
                return noutput_items;
            }
            return 0; // The scheduler then waits for the next message.
        }
        const std::size_t count =
            std::min<std::size_t>(noutput_items, d_burst.size() - d_sent);
        std::copy_n(d_burst.data() + d_sent, count, out);
        d_sent += count;
        return static_cast<int>(count);
    }

private:
    /// The scheduler runs this and work() on one thread.
    void accept(const pmt::pmt_t& message)
    {
        const char* problem = nullptr;
        if (!pmt::is_pair(message) || !pmt::is_u8vector(pmt::cdr(message))) {
            problem = "it is not a PDU of bytes";
        } else if (const auto size = pmt::length(pmt::cdr(message));
                   size < 1 || size > dsp::frame_codec::max_payload) {
            problem = "a payload must have 1 to 1500 bytes";
        } else if (d_queue.size() == most_queued) {
            problem = "PDUs arrive faster than they can be sent";
        }
        if (!problem) {
            d_queue.push_back(pmt::u8vector_elements(pmt::cdr(message)));
        } else if (d_drop_log.due(++d_dropped)) {
            d_logger->warn("dropped a message ({} so far): {}", d_dropped, problem);
        }
    }

    bool start_burst()
    {
        if (d_queue.empty()) {
            return false;
        }
        const auto symbols = d_codec.encode(d_queue.front(), d_sequence++);
        d_queue.pop_front();
        d_burst.assign(symbols.size() * d_sps + d_tail, 0);
        for (std::size_t k = 0; k < symbols.size(); ++k) {
            d_burst[k * d_sps] = symbols[k] / std::abs(symbols[0]);
        }
        d_sent = 0;
        add_item_tag(0, nitems_written(0), pmt::mp("tx_sob"), pmt::PMT_T);
        add_item_tag(
            0, nitems_written(0) + d_burst.size() - 1, pmt::mp("tx_eob"), pmt::PMT_T);
        return true;
    }

    dsp::frame_codec d_codec;
    std::size_t d_sps;
    std::size_t d_tail;
    bool d_fill_gaps;
    std::deque<dsp::bytes> d_queue;
    std::vector<gr_complex> d_burst;
    std::size_t d_sent = 0;
    unsigned d_sequence = 0;
    std::uint64_t d_dropped = 0;
    fault_log_limiter d_drop_log;
};

} // namespace

burst_framer::sptr burst_framer::make(const digital::constellation_sptr& constellation,
                                      int sps,
                                      int tail,
                                      bool fill_gaps)
{
    return gnuradio::make_block_sptr<burst_framer_impl>(
        constellation, points_of(constellation), sps, tail, fill_gaps);
}

} // namespace gr::robust
