// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/buffered_block.h"
#include "blocks/constellation_points.h"
#include "blocks/status_report.h"
#include "dsp/demodulator/demodulator.h"

#include <gnuradio/robust/demodulator.h>

#include <mutex>

namespace gr::robust {
namespace {

struct tag_keys {
    pmt::pmt_t lock = pmt::mp("lock");
    pmt::pmt_t slip = pmt::mp("slip");
    pmt::pmt_t corr_est = pmt::mp("corr_est");
    pmt::pmt_t freq_est = pmt::mp("freq_est");
    pmt::pmt_t snr_est = pmt::mp("snr_est");
};

class demodulator_impl final : public demodulator, public buffered_block
{
public:
    explicit demodulator_impl(const dsp::demodulator_design& design)
        : gr::block("demodulator",
                    io_signature::make(
                        1, 1, design.real_input ? sizeof(float) : sizeof(gr_complex)),
                    complex_streams(1)),
          d_design(design),
          d_engine(std::make_unique<dsp::demodulator>(design)),
          d_latency(static_cast<int>(d_engine->latency()))
    {
        set_relative_rate(1 / design.sps);
        if (d_engine->bits() > 0) {
            set_output_signature(
                io_signature::makev(1, 2, { sizeof(gr_complex), sizeof(float) }));
        }
    }

    demodulator_status status() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine->status();
    }
    int latency() const override { return d_latency; }
    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int symbols) override { d_status.set_interval(symbols); }

private:
    /// What is left of the engine's last block, for one output.
    struct remainder {
        const char* items = nullptr;
        dsp::index count = 0;
    };

    int absorb(const gr_vector_const_void_star& inputs, int offset, int count) override
    {
        const std::scoped_lock lock(d_mutex);
        if (std::exchange(d_is_spent, false)) {
            d_engine = std::make_unique<dsp::demodulator>(d_design);
        }
        const std::uint64_t first = nitems_read(0) + offset;
        const std::uint64_t shift = d_engine->pushed() - first;
        const dsp::index taken =
            d_design.real_input
                ? d_engine->push(static_cast<const float*>(inputs[0]) + offset, count)
                : d_engine->push(static_cast<const gr_complex*>(inputs[0]) + offset,
                                 count);
        get_tags_in_range(d_new_tags, 0, first, first + taken);
        d_tags.push(d_new_tags, shift);
        return static_cast<int>(taken);
    }

    bool emit(gr_vector_void_star& outputs, int room, gr_vector_int& written) override
    {
        const std::scoped_lock lock(d_mutex);
        bool full = false;
        do {
            for (std::size_t port = 0; port < outputs.size(); ++port) {
                const std::size_t size = port == 0 ? sizeof(gr_complex) : sizeof(float);
                remainder& left = d_left[port];
                const auto count = std::min<dsp::index>(left.count, room - written[port]);
                std::copy_n(left.items,
                            count * size,
                            static_cast<char*>(outputs[port]) + written[port] * size);
                left = { left.items + count * size, left.count - count };
                written[port] += static_cast<int>(count);
                full = full || left.count > 0;
            }
        } while (!full && next_block(written));
        return full;
    }

    bool next_block(const gr_vector_int& written)
    {
        const dsp::index count = d_engine->next();
        if (count == 0) {
            return false;
        }
        d_left = { remainder{ reinterpret_cast<const char*>(d_engine->symbols()),
                              count } };
        if (written.size() > 1) {
            d_left[1] = { reinterpret_cast<const char*>(d_engine->soft_bits()),
                          count * d_engine->bits() };
        }
        for (dsp::index t = 0; t < count; ++t) {
            tag_symbol(t, written);
        }
        if (d_status.due(count)) {
            send_status();
        }
        if (const auto bad = d_engine->status().bad_samples; d_fault_log.due(bad)) {
            d_logger->info("so far: {} bad samples", bad);
        }
        return true;
    }

    void tag_symbol(dsp::index t, const gr_vector_int& written)
    {
        const auto place = [&](gr::tag_t tag) {
            for (unsigned port = 0; port < written.size(); ++port) {
                tag.offset = nitems_written(port) + written[port] +
                             t * (port == 0 ? 1 : d_engine->bits());
                add_item_tag(port, tag);
            }
        };
        const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
            gr::tag_t tag;
            tag.key = key;
            tag.value = value;
            tag.srcid = alias_pmt();
            place(tag);
        };
        if (!d_tags.empty()) {
            d_tags.pop_before(d_engine->end_of(t), place);
        }
        const dsp::symbol_notes& notes = d_engine->notes(t);
        if (notes.locked != std::exchange(d_locked, notes.locked)) {
            add(d_keys.lock, pmt::from_bool(notes.locked));
        }
        if (notes.follows_slip) {
            add(d_keys.slip, pmt::PMT_T);
        }
        if (notes.starts_training) {
            add(d_keys.freq_est, pmt::from_double(2 * dsp::pi * notes.frequency));
            add(d_keys.snr_est, pmt::from_double(notes.snr_db));
            add(d_keys.corr_est, pmt::from_double(notes.score));
        }
    }

    void send_status()
    {
        d_status.send([&] { return d_engine->status(); });
    }

    void end_input() override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine->finish();
    }

    void end_output() override
    {
        const std::scoped_lock lock(d_mutex);
        send_status();
        d_engine->abandon();
        d_is_spent = true; // It stays for status(), until another stream begins.
        d_locked = false;
        d_left = {};
        d_tags.clear();
    }

    dsp::demodulator_design d_design;
    mutable std::mutex d_mutex;
    std::unique_ptr<dsp::demodulator> d_engine;
    int d_latency;
    bool d_is_spent = false;
    bool d_locked = false;
    std::array<remainder, 2> d_left;
    tag_keys d_keys;
    status_port d_status{ *this, 10000 };
    fault_log_limiter d_fault_log;
};

} // namespace

demodulator::sptr demodulator::make(double sps,
                                    const digital::constellation_sptr& constellation,
                                    double carrier,
                                    const std::vector<gr_complex>& training_sequence,
                                    input_type input,
                                    const demodulator_options& options)
{
    return gnuradio::make_block_sptr<demodulator_impl>(
        dsp::demodulator_design{ sps,
                                 points_of(constellation),
                                 labels_of(constellation),
                                 carrier,
                                 training_sequence,
                                 input == input_type::real,
                                 options });
}

} // namespace gr::robust
