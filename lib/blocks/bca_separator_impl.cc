// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/buffered_block.h"
#include "blocks/constellation_points.h"
#include "blocks/status_report.h"
#include "dsp/separator/separator.h"

#include <gnuradio/robust/bca_separator.h>

#include <atomic>
#include <mutex>

namespace gr::robust {
namespace {

class bca_separator_impl final : public bca_separator, public buffered_block
{
public:
    bca_separator_impl(int num_inputs,
                       int num_outputs,
                       int block_size,
                       const dsp::source_hints& hints)
        : gr::block("bca_separator", complex_streams(1), complex_streams(1)),
          d_separator(num_inputs, num_outputs, block_size, hints)
    {
        set_input_signature(complex_streams(num_inputs));
        set_output_signature(complex_streams(num_outputs));
    }

    separator_status status() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_separator.status();
    }
    void reset() override
    {
        const std::scoped_lock lock(d_mutex);
        d_separator.reset();
    }
    bool adapt() const override { return d_adapt; }
    void set_adapt(bool on) override { d_adapt = on; }
    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int samples) override { d_status.set_interval(samples); }

private:
    int absorb(const gr_vector_const_void_star& inputs, int offset, int count) override
    {
        std::array<const gr_complex*, dsp::max_antennas> antennas{};
        for (std::size_t port = 0; port < inputs.size(); ++port) {
            antennas[port] = static_cast<const gr_complex*>(inputs[port]) + offset;
        }
        const std::scoped_lock lock(d_mutex);
        const auto taken = static_cast<int>(d_separator.push(antennas.data(), count));
        collect_tags(static_cast<int>(inputs.size()), offset, taken);
        d_taken += taken;
        return taken;
    }

    /// Every output mixes all inputs, so it gets the tags of all, but a shared tag once.
    void collect_tags(int num_inputs, int offset, int count)
    {
        d_new_tags.clear();
        for (int port = 0; port < num_inputs; ++port) {
            const std::uint64_t first = nitems_read(port) + offset;
            get_tags_in_range(d_port_tags, port, first, first + count);
            const auto earlier = static_cast<std::ptrdiff_t>(d_new_tags.size());
            for (gr::tag_t& tag : d_port_tags) {
                tag.offset -= first;
                const auto is_twin = [&](const gr::tag_t& other) {
                    return other.offset == tag.offset && pmt::eq(other.key, tag.key) &&
                           pmt::equal(other.value, tag.value);
                };
                if (std::none_of(
                        d_new_tags.begin(), d_new_tags.begin() + earlier, is_twin)) {
                    d_new_tags.push_back(tag);
                }
            }
        }
        d_tags.push(d_new_tags, d_taken);
    }

    bool emit(gr_vector_void_star& outputs, int room, gr_vector_int& each) override
    {
        int written = each[0];
        while (written < room && (d_emitted < d_ready || separate_block())) {
            const int count = std::min(d_ready - d_emitted, room - written);
            const std::uint64_t shift = nitems_written(0) + written - d_given;
            const auto ports = static_cast<int>(outputs.size());
            for (int port = 0; port < ports; ++port) {
                std::copy_n(d_separator.output(port) + d_emitted,
                            count,
                            static_cast<gr_complex*>(outputs[port]) + written);
            }
            d_given += count;
            d_tags.pop_before(d_given, [&](gr::tag_t& tag) {
                tag.offset += shift;
                for (int port = 0; port < ports; ++port) {
                    add_item_tag(port, tag);
                }
            });
            d_emitted += count;
            written += count;
        }
        std::fill(each.begin(), each.end(), written);
        return written == room;
    }

    bool separate_block()
    {
        const std::scoped_lock lock(d_mutex);
        if (!d_separator.full() && !(d_ending && d_separator.filled() > 0)) {
            return false;
        }
        d_ready = static_cast<int>(d_separator.filled());
        d_emitted = 0;
        if (d_adapt) {
            d_separator.solve();
        } else {
            d_separator.apply();
        }
        report(d_status.due(d_ready));
        return true;
    }

    void report(bool due)
    {
        if (due || d_changes_seen != d_separator.changes()) {
            d_changes_seen = d_separator.changes();
            d_status.send([&] { return d_separator.status(); });
        }
        if (d_problem_log.due(d_separator.changes())) {
            if (const std::string problem = d_separator.status().problem;
                !problem.empty()) {
                d_logger->warn("{}", problem);
            } else {
                d_problem_log.refund();
            }
        }
    }

    void end_input() override { d_ending = true; }

    void end_output() override
    {
        const std::scoped_lock lock(d_mutex);
        d_ending = false;
        // After a stop in the final flush, what is left belongs to the old stream.
        d_separator.discard();
        d_tags.clear();
        d_emitted = d_ready;
        d_given = d_taken;
        report(true);
    }

    mutable std::mutex d_mutex;
    dsp::separator d_separator;
    status_port d_status{ *this, 100000 };
    std::atomic<bool> d_adapt = true;
    std::vector<gr::tag_t> d_port_tags;
    std::uint64_t d_taken = 0;
    std::uint64_t d_given = 0;
    int d_ready = 0;   // samples in the last block
    int d_emitted = 0; // of those
    bool d_ending = false;
    std::uint64_t d_changes_seen = 0;
    fault_log_limiter d_problem_log;
};

} // namespace

bca_separator::sptr
bca_separator::make(int num_inputs,
                    int num_outputs,
                    int block_size,
                    const std::vector<digital::constellation_sptr>& constellations,
                    double sps,
                    double rolloff,
                    int num_sources,
                    const std::vector<double>& wanted_band,
                    const std::vector<gr_complex>& wanted_preamble)
{
    dsp::source_hints hints{
        {}, sps, rolloff, num_sources, wanted_band, wanted_preamble
    };
    for (const auto& constellation : constellations) {
        hints.constellations.push_back(points_of(constellation));
    }
    return gnuradio::make_block_sptr<bca_separator_impl>(
        num_inputs, num_outputs, block_size, hints);
}

} // namespace gr::robust
