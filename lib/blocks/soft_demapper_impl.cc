// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/constellation_points.h"
#include "dsp/soft/demapper.h"

#include <gnuradio/robust/soft_demapper.h>

#include <mutex>

namespace gr::robust {
namespace {

class soft_demapper_impl final : public soft_demapper
{
public:
    explicit soft_demapper_impl(dsp::demapper demapper)
        : gr::sync_interpolator("soft_demapper",
                                io_signature::make(1, 1, sizeof(gr_complex)),
                                io_signature::make(1, 1, sizeof(float)),
                                demapper.bits()),
          d_demapper(std::move(demapper))
    {
    }

    double noise_scale() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_demapper.noise_scale();
    }
    double freedom() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_demapper.freedom();
    }
    void reset() override
    {
        const std::scoped_lock lock(d_mutex);
        d_demapper.reset();
    }

    int work(int noutput_items,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        const std::scoped_lock lock(d_mutex);
        d_demapper.demap(static_cast<const gr_complex*>(input_items[0]),
                         noutput_items / d_demapper.bits(),
                         static_cast<float*>(output_items[0]));
        return noutput_items;
    }

private:
    mutable std::mutex d_mutex;
    dsp::demapper d_demapper;
};

} // namespace

soft_demapper::sptr soft_demapper::make(const digital::constellation_sptr& constellation)
{
    const auto points = points_of(constellation);
    return gnuradio::make_block_sptr<soft_demapper_impl>(
        dsp::demapper(points, labels_of(constellation)));
}

} // namespace gr::robust
