// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/sample_pipe.h"
#include "dsp/front_end/blanker.h"

#include <gnuradio/robust/impulse_blanker.h>

namespace gr::robust {
namespace {

struct blanker_status {
    float share_hit;
    std::uint64_t bad_samples;

    template <typename Visitor>
    void for_each(Visitor visit) const
    {
        visit("share_hit", share_hit);
        visit("bad_samples", bad_samples);
    }
};

class impulse_blanker_impl final : public impulse_blanker,
                                   public sample_pipe<dsp::blanker>
{
public:
    explicit impulse_blanker_impl(blanker_mode initial)
        : gr::block("impulse_blanker", complex_streams(1), complex_streams(1))
    {
        d_engine.mode = initial;
    }

    blanker_mode mode() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.mode;
    }
    void set_mode(blanker_mode chosen) override
    {
        const std::lock_guard lock(d_mutex);
        d_engine.mode = chosen;
    }
    double share_hit() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.share_hit();
    }
    int latency() const override { return static_cast<int>(d_engine.latency()); }
    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int samples) override { d_status.set_interval(samples); }

private:
    void on_block(const dsp::symbol_span& span, std::uint64_t /*shift*/) override
    {
        if (d_status.due(span.count)) {
            d_status.send([&] {
                return blanker_status{ d_engine.share_hit(),
                                       d_engine.input().bad_samples() };
            });
        }
    }

    status_port d_status{ *this, 100000 };
};

} // namespace

impulse_blanker::sptr impulse_blanker::make(blanker_mode mode)
{
    return gnuradio::make_block_sptr<impulse_blanker_impl>(mode);
}

} // namespace gr::robust
