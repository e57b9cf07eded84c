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

template <typename Sample>
class impulse_blanker_impl final : public impulse_blanker_blk<Sample>,
                                   public sample_pipe<dsp::blanker, Sample>
{
    using pipe = sample_pipe<dsp::blanker, Sample>;
    using pipe::d_engine;
    using pipe::d_mutex;

public:
    impulse_blanker_impl(blanker_mode initial, int max_length, double threshold)
        : gr::block(std::is_same_v<Sample, float> ? "impulse_blanker_f"
                                                  : "impulse_blanker",
                    io_signature::make(1, 1, sizeof(Sample)),
                    io_signature::make(1, 1, sizeof(Sample))),
          pipe(max_length),
          d_max_length(max_length)
    {
        d_engine.mode = initial;
        d_engine.set_threshold(threshold);
    }

    blanker_mode mode() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine.mode;
    }
    void set_mode(blanker_mode chosen) override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.mode = chosen;
    }
    int max_length() const override { return d_max_length; }
    double threshold() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine.threshold();
    }
    void set_threshold(double threshold) override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.set_threshold(threshold);
    }
    double share_hit() const override
    {
        const std::scoped_lock lock(d_mutex);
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

    int d_max_length;
    status_port d_status{ *this, 100000 };
};

} // namespace

template <typename Sample>
typename impulse_blanker_blk<Sample>::sptr
impulse_blanker_blk<Sample>::make(blanker_mode mode, int max_length, double threshold)
{
    return gnuradio::make_block_sptr<impulse_blanker_impl<Sample>>(
        mode, max_length, threshold);
}

template class impulse_blanker_blk<gr_complex>;
template class impulse_blanker_blk<float>;

} // namespace gr::robust
