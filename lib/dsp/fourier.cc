// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/fourier.h"

#include <gnuradio/fft/fft.h>

#include <mutex>

namespace gr::robust::dsp {

struct fourier::plans {
    std::mutex mutex;
    fft::fft_complex_fwd short_plan{ short_size };
    fft::fft_complex_fwd long_plan{ long_size };
};

fourier::fourier()
{
    static plans shared;
    d_plans = &shared;
}

void fourier::transform(complex* values, index size) const
{
    const std::scoped_lock lock(d_plans->mutex);
    auto& plan = size == short_size ? d_plans->short_plan : d_plans->long_plan;
    std::copy_n(values, size, plan.get_inbuf());
    plan.execute();
    std::copy_n(plan.get_outbuf(), size, values);
}

} // namespace gr::robust::dsp
