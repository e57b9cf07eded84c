// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/buffered_block.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <utility>

namespace gr::robust {

namespace {

/// Twice the usual size. On one core that halves the thread switches, which take a fifth
/// of a fast block's time.
constexpr long output_buffer_items = 16384;

} // namespace

buffered_block::buffered_block() { set_tag_propagation_policy(TPP_DONT); }

/// The last call before the buffers are made, and the first that knows the outputs.
bool buffered_block::check_topology(int /*ninputs*/, int noutputs)
{
    for (int port = 0; port < noutputs; ++port) {
        expand_minmax_buffer(port);
        const bool holds_vectors =
            static_cast<std::size_t>(output_signature()->sizeof_stream_item(port)) >
            sizeof(gr_complex);
        if (min_output_buffer(port) <= 0 && !holds_vectors) {
            set_min_output_buffer(port, output_buffer_items);
        }
    }
    return true;
}

bool buffered_block::start()
{
    // The scheduler keeps the size as a maximum, and would warn of it in the next
    // flowgraph.
    std::replace(
        d_max_output_buffer.begin(), d_max_output_buffer.end(), output_buffer_items, -1L);

    // Stopped in the middle of the final flush: what is left belongs to the old stream.
    if (std::exchange(d_ended, false)) {
        end_output();
    }
    return gr::block::start();
}

bool buffered_block::input_has_ended() const
{
    for (int port = 0; port < detail()->ninputs(); ++port) {
        const auto reader = detail()->input(port);
        const gr::thread::scoped_lock lock(*reader->mutex());
        if (reader->done() && reader->items_available() == 0) {
            return true;
        }
    }
    return false;
}

int buffered_block::feed(dsp::sample_source& stream,
                         const gr_complex* samples,
                         int offset,
                         int count)
{
    const std::uint64_t first = nitems_read(0) + offset;
    const std::uint64_t shift = stream.pushed() - first;
    const auto taken = stream.push(samples, count);
    get_tags_in_range(d_new_tags, 0, first, first + taken);
    d_tags.push(d_new_tags, shift);
    return static_cast<int>(taken);
}

void buffered_block::forecast(int /*noutput_items*/, gr_vector_int& ninput_items_required)
{
    // The scheduler retires a block that asks for input which will never come.
    if (!d_ended && input_has_ended()) {
        d_ended = true;
        end_input();
    }
    std::fill(ninput_items_required.begin(),
              ninput_items_required.end(),
              d_ended || d_output_pending ? 0 : 1);
}

int buffered_block::general_work(int noutput_items,
                                 gr_vector_int& ninput_items,
                                 gr_vector_const_void_star& input_items,
                                 gr_vector_void_star& output_items)
{
    const int available = *std::min_element(ninput_items.begin(), ninput_items.end());
    int consumed = 0;
    d_written.assign(output_items.size(), 0);
    d_output_pending = emit(output_items, noutput_items, d_written);
    while (!d_output_pending && consumed < available) {
        consumed += absorb(input_items, consumed, available - consumed);
        d_output_pending = emit(output_items, noutput_items, d_written);
    }
    consume_each(consumed);
    if (d_ended && *std::max_element(d_written.begin(), d_written.end()) == 0) {
        d_ended = false;
        end_output();
        return WORK_DONE;
    }
    for (std::size_t port = 0; port < d_written.size(); ++port) {
        produce(static_cast<int>(port), d_written[port]);
    }
    return WORK_CALLED_PRODUCE;
}

} // namespace gr::robust
