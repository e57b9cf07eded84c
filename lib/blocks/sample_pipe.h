// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/buffered_block.h"
#include "blocks/status_report.h"

#include <array>
#include <cstdint>
#include <mutex>
#include <type_traits>

namespace gr::robust {

/// The ports and tags of a block that gives one sample for each that it takes.
/// The engine is complex; with a `Sample` of float, it sees no imaginary parts.
template <typename Engine, typename Sample = gr_complex>
class sample_pipe : public buffered_block
{
protected:
    template <typename... Arguments>
    explicit sample_pipe(const Arguments&... arguments) : d_engine(arguments...)
    {
    }

    /// Called under the lock for each block. Sample n of the stream becomes item n +
    /// shift.
    virtual void on_block(const dsp::symbol_span& span, std::uint64_t shift) = 0;

    mutable std::mutex d_mutex;
    Engine d_engine;

private:
    int absorb(const gr_vector_const_void_star& inputs, int offset, int count) override
    {
        const std::scoped_lock lock(d_mutex);
        if constexpr (std::is_same_v<Sample, float>) {
            std::array<gr_complex, 512> widened;
            count = std::min(count, static_cast<int>(widened.size()));
            std::copy_n(
                static_cast<const float*>(inputs[0]) + offset, count, widened.data());
            return feed(d_engine.input(), widened.data(), offset, count);
        } else {
            return feed(d_engine.input(), inputs, offset, count);
        }
    }

    bool emit(gr_vector_void_star& outputs, int room, gr_vector_int& written) override
    {
        const std::scoped_lock lock(d_mutex);
        while (written[0] < room &&
               (d_left > 0 || next_block(nitems_written(0) + written[0]))) {
            const auto count = std::min<dsp::index>(d_left, room - written[0]);
            const gr_complex* from = d_engine.samples() + d_span.count - d_left;
            Sample* to = static_cast<Sample*>(outputs[0]) + written[0];
            if constexpr (std::is_same_v<Sample, float>) {
                std::transform(from, from + count, to, [](auto x) { return x.real(); });
            } else {
                std::copy_n(from, count, to);
            }
            d_left -= count;
            written[0] += static_cast<int>(count);
        }
        return written[0] == room;
    }

    bool next_block(std::uint64_t first_item)
    {
        d_span = d_engine.next();
        d_left = d_span.count;
        if (d_left == 0) {
            return false;
        }
        const std::uint64_t shift = first_item - d_span.first;
        d_tags.pop_before(d_span.end, [&](gr::tag_t& tag) {
            tag.offset += shift;
            add_item_tag(0, tag);
        });
        on_block(d_span, shift);
        if (const auto bad = d_engine.input().bad_samples(); d_fault_log.due(bad)) {
            d_logger->info("so far: {} bad samples", bad);
        }
        return true;
    }

    void end_input() override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.input().finish();
    }

    void end_output() override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.begin_stream();
        d_tags.clear();
        d_left = 0;
    }

    dsp::symbol_span d_span;
    dsp::index d_left = 0;
    fault_log_limiter d_fault_log;
};

} // namespace gr::robust
