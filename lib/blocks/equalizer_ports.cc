// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/equalizer_ports.h"

namespace gr::robust {
namespace {

/// Symbols without a first training tag, after which that is logged.
constexpr std::uint64_t patience = 100000;

} // namespace

equalizer_ports::equalizer_ports(const dsp::equalizer_design& design,
                                 const std::string& training_start_tag)
    : d_engine(design, {}),
      d_training_key(pmt::mp(training_start_tag)),
      d_taps(d_engine.num_taps())
{
    const int size = sizeof(gr_complex);
    set_output_signature(io_signature::makev(
        1, 3, { size, size * static_cast<int>(d_taps.size()), size }));
    set_relative_rate(1, design.sps);
}

int equalizer_ports::absorb(const gr_vector_const_void_star& inputs,
                            int offset,
                            int count)
{
    const std::lock_guard lock(d_mutex);
    const std::uint64_t first = nitems_read(0) + offset;
    const std::uint64_t shift = d_engine.input().pushed() - first;
    const auto taken =
        d_engine.input().push(static_cast<const gr_complex*>(inputs[0]) + offset, count);
    get_tags_in_range(d_new_tags, 0, first, first + taken);
    d_tags.push(d_new_tags, shift);
    for (const gr::tag_t& tag : d_new_tags) {
        if (pmt::eq(tag.key, d_training_key)) {
            d_engine.input().mark(static_cast<dsp::position>(tag.offset));
            d_training_seen = true;
        }
    }
    return static_cast<int>(taken);
}

int equalizer_ports::emit(gr_vector_void_star& outputs, int offset, int room)
{
    const std::lock_guard lock(d_mutex);
    const auto port = [&](int number) {
        return static_cast<gr_complex*>(outputs[number]);
    };
    const std::uint64_t first_item = nitems_written(0);
    dsp::index at = offset;
    const dsp::index end = offset + room;
    while (at < end && (d_emitted < d_span.count || equalize_block(outputs.size()))) {
        const dsp::index count = std::min(d_span.count - d_emitted, end - at);
        std::copy_n(d_engine.symbols() + d_emitted, count, port(0) + at);
        for (dsp::index i = 0; outputs.size() > 1 && i < count; ++i) {
            std::copy(
                d_taps.begin(), d_taps.end(), port(1) + (at + i) * d_engine.num_taps());
        }
        if (outputs.size() > 2) {
            std::copy_n(d_engine.errors() + d_emitted, count, port(2) + at);
        }
        place_tags(first_item + at, count, static_cast<int>(outputs.size()));
        d_emitted += count;
        at += count;
    }
    log_trouble(false);
    return static_cast<int>(at - offset);
}

bool equalizer_ports::equalize_block(std::size_t num_outputs)
{
    d_span = d_engine.next();
    d_emitted = 0;
    if (d_span.count == 0) {
        return false;
    }
    if (num_outputs > 1) {
        d_engine.get_taps(d_taps.data());
    }
    if (d_status.due(d_span.count)) {
        send_status();
    }
    return true;
}

/// Tags the next `count` symbols of the span, the first of which becomes `first_item`.
void equalizer_ports::place_tags(std::uint64_t first_item,
                                 dsp::index count,
                                 int num_outputs)
{
    const auto end =
        std::min(d_span.first + (d_emitted + count) * d_span.sps, d_span.end);
    d_tags.pop_before(end, [&](gr::tag_t& tag) {
        tag.offset = first_item +
                     d_span.symbol_of(static_cast<dsp::position>(tag.offset)) - d_emitted;
        for (int port = 0; port < num_outputs; ++port) {
            add_item_tag(port, tag);
        }
    });
}

void equalizer_ports::send_status()
{
    d_status.send([&] { return d_engine.status(); });
}

void equalizer_ports::log_trouble(bool at_end)
{
    const receiver_status status = d_engine.status();
    if (d_fault_log.due(status.bad_samples + status.false_tags + status.dropouts +
                        status.divergences)) {
        d_logger->info(
            "so far: {} bad samples, {} false tags, {} dropouts, {} divergences",
            status.bad_samples,
            status.false_tags,
            status.dropouts,
            status.divergences);
    }
    if (!d_training_seen && d_engine.awaits_training() &&
        (at_end || status.symbols >= patience)) {
        d_training_seen = true; // Once is enough.
        d_logger->warn("no training tag \"{}\" in {} symbols, so they are not equalized. "
                       "Check training_start_tag and the block that sets the tag.",
                       pmt::symbol_to_string(d_training_key),
                       status.symbols);
    }
}

void equalizer_ports::end_input()
{
    const std::lock_guard lock(d_mutex);
    d_engine.input().finish();
}

void equalizer_ports::end_output()
{
    const std::lock_guard lock(d_mutex);
    send_status();
    log_trouble(true);
    d_engine.begin_stream();
    d_tags.clear();
    d_span = {};
    d_emitted = 0;
}

} // namespace gr::robust
