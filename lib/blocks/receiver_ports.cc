// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/receiver_ports.h"

#include "dsp/front_end/noise_share.h"

namespace gr::robust {
namespace {

/// Symbols without a first training tag, after which that is logged.
constexpr std::uint64_t patience = 100000;

/// From preamble_detector's tags, where they are.
dsp::burst_hints
hints_at(const std::vector<gr::tag_t>& tags, std::uint64_t offset, int sps)
{
    dsp::burst_hints hints;
    if (const auto radians = value_at(tags, offset, "freq_est")) {
        hints.frequency =
            static_cast<float>(std::clamp(*radians * sps / (2 * dsp::pi), -0.2, 0.2));
    }
    if (const auto snr_db = value_at(tags, offset, "snr_est")) {
        hints.noise_share = dsp::noise_share_at(*snr_db);
    }
    return hints;
}

} // namespace

receiver_ports::receiver_ports(int sps, const std::string& training_start_tag)
    : d_sps(sps),
      d_training_key(pmt::mp(training_start_tag))
{
    d_slip_tag.key = pmt::mp("slip");
    d_slip_tag.value = pmt::PMT_T;
    set_relative_rate(1, std::max(sps, 1)); // The engine refuses a bad sps.
    add_output({ sizeof(gr_complex), 1, false, [this] { return engine().symbols(); } });
}

void receiver_ports::add_output(output port)
{
    d_ports.push_back({ std::move(port) });
    std::vector<int> sizes;
    sizes.reserve(d_ports.size());
    for (const port_state& state : d_ports) {
        sizes.push_back(static_cast<int>(state.format.item_size));
    }
    set_output_signature(io_signature::makev(1, static_cast<int>(sizes.size()), sizes));
}

int receiver_ports::absorb(const gr_vector_const_void_star& inputs, int offset, int count)
{
    const std::scoped_lock lock(d_mutex);
    const int taken = feed(engine().input(), inputs, offset, count);
    for (const gr::tag_t& tag : d_new_tags) {
        if (pmt::eq(tag.key, d_training_key)) {
            engine().input().mark(static_cast<dsp::position>(tag.offset),
                                  hints_at(d_new_tags, tag.offset, d_sps));
            d_training_seen = true;
        }
    }
    return taken;
}

bool receiver_ports::emit(gr_vector_void_star& outputs, int room, gr_vector_int& written)
{
    const std::scoped_lock lock(d_mutex);
    bool full = false;
    do {
        for (std::size_t number = 0; number < outputs.size(); ++number) {
            auto& [format, items, left] = d_ports[number];
            const auto count = std::min<dsp::index>(left, room - written[number]);
            char* to =
                static_cast<char*>(outputs[number]) + written[number] * format.item_size;
            if (format.repeats) {
                for (dsp::index i = 0; i < count; ++i) {
                    to = std::copy_n(items, format.item_size, to);
                }
            } else {
                std::copy_n(items, count * format.item_size, to);
                items += count * format.item_size;
            }
            left -= count;
            written[number] += static_cast<int>(count);
            full = full || left > 0;
        }
    } while (!full && next_block(written));
    log_trouble(false);
    return full;
}

/// Fetches the engine's next block for the connected ports, and tags it.
bool receiver_ports::next_block(const gr_vector_int& written)
{
    const dsp::symbol_span span = engine().next();
    if (span.count == 0) {
        return false;
    }
    for (std::size_t number = written.size(); number < d_ports.size(); ++number) {
        d_ports[number].left = 0; // It was disconnected in the middle of a block.
    }
    for (std::size_t number = 0; number < written.size(); ++number) {
        port_state& port = d_ports[number];
        port.items = static_cast<const char*>(port.format.fetch());
        port.left = span.count * port.format.items_per_symbol;
    }
    const auto place = [&](gr::tag_t tag, dsp::index symbol) {
        for (unsigned number = 0; number < written.size(); ++number) {
            tag.offset = nitems_written(number) + written[number] +
                         symbol * d_ports[number].format.items_per_symbol;
            add_item_tag(number, tag);
        }
    };
    if (span.follows_slip) {
        place(d_slip_tag, 0);
    }
    d_tags.pop_before(span.end, [&](const gr::tag_t& tag) {
        place(tag, span.symbol_of(static_cast<dsp::position>(tag.offset)));
    });
    if (d_status.due(span.count)) {
        send_status();
    }
    return true;
}

void receiver_ports::send_status()
{
    d_status.send([&] { return engine().status(); });
}

void receiver_ports::log_trouble(bool at_end)
{
    const receiver_status status = engine().status();
    if (d_fault_log.due(status.bad_samples + status.false_tags + status.dropouts +
                        status.divergences)) {
        d_logger->info(
            "so far: {} bad samples, {} false tags, {} dropouts, {} divergences",
            status.bad_samples,
            status.false_tags,
            status.dropouts,
            status.divergences);
    }
    if (!d_training_seen && engine().awaits_training() &&
        (at_end || status.symbols >= patience)) {
        d_training_seen = true; // Once is enough.
        d_logger->warn("no training tag \"{}\" in {} symbols, so nothing is received. "
                       "Check training_start_tag and the block that sets the tag.",
                       pmt::symbol_to_string(d_training_key),
                       status.symbols);
    }
}

void receiver_ports::end_input()
{
    const std::scoped_lock lock(d_mutex);
    engine().input().finish();
}

void receiver_ports::end_output()
{
    const std::scoped_lock lock(d_mutex);
    send_status();
    log_trouble(true);
    engine().begin_stream();
    d_tags.clear();
    for (port_state& port : d_ports) {
        port.left = 0;
    }
}

} // namespace gr::robust
