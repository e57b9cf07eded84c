// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/constellation_points.h"
#include "dsp/checks.h"
#include "dsp/equalizer/settings.h"
#include "dsp/equalizer/tap_follower.h"
#include "dsp/receiver/slicer.h"
#include "dsp/simd/kernels.h"

#include <gnuradio/robust/adaptive_algorithms.h>

#include <map>
#include <mutex>

namespace gr::robust {

namespace {

template <typename Interface>
class algorithm_impl final : public Interface
{
public:
    algorithm_impl(const digital::constellation_sptr& constellation,
                   dsp::criterion cost,
                   double forgetting_factor,
                   double kernel_width)
        : Interface(digital::adaptive_algorithm_t::LMS,
                    constellation), // It names no RLS.
          d_points(points_of(constellation)),
          d_settings{ cost,
                      dsp::in_range("forgetting_factor", forgetting_factor, 0.5, 1),
                      static_cast<float>(
                          dsp::in_range("kernel_width", kernel_width, 0, 1e12)),
                      d_points.scale() * d_points.scale() }
    {
    }

    void initialize_taps(std::vector<gr_complex>& taps) override
    {
        dsp::in_range("num_taps", taps.size(), 1, dsp::equalizer_design::max_taps);
        Interface::initialize_taps(taps);
        const std::lock_guard lock(d_mutex);
        d_followers.clear(); // The new equalizer may lie where an old one did.
    }

    gr_complex error_dd(gr_complex& output, gr_complex& decision) const override
    {
        decision = d_points.scale() *
                   d_points.nearest(dsp::is_bad(output) ? 0 : output / d_points.scale());
        return decision - output;
    }

    void update_taps(gr_complex* taps,
                     const gr_complex* in,
                     gr_complex error,
                     gr_complex wanted,
                     unsigned num_taps) override
    {
        gr_complex output = wanted - error;
        gr_complex decision;
        const bool missed =
            std::norm(error) > 1.01f * std::norm(error_dd(output, decision)) +
                                   1e-4f * d_settings.symbol_power;
        const std::lock_guard lock(d_mutex);
        const auto follower =
            d_followers.try_emplace({ taps, num_taps }, num_taps, d_settings).first;
        follower->second.update(taps, in, error, missed);
    }

    gr_complex update_tap(gr_complex /*tap*/,
                          const gr_complex& /*in*/,
                          gr_complex /*error*/,
                          gr_complex /*decision*/) override
    {
        throw std::logic_error("this algorithm updates all taps together");
    }

private:
    dsp::slicer d_points;
    dsp::tap_follower::settings d_settings;
    std::mutex d_mutex;
    /// The stock algorithms have no state, so flowgraphs share them between equalizers.
    std::map<std::pair<const gr_complex*, unsigned>, dsp::tap_follower> d_followers;
};

} // namespace

adaptive_algorithm_rls::sptr
adaptive_algorithm_rls::make(const digital::constellation_sptr& constellation,
                             double forgetting_factor)
{
    return std::make_shared<algorithm_impl<adaptive_algorithm_rls>>(
        constellation, dsp::criterion::squared_error, forgetting_factor, 0);
}

adaptive_algorithm_mccc::sptr
adaptive_algorithm_mccc::make(const digital::constellation_sptr& constellation,
                              double forgetting_factor,
                              double kernel_width)
{
    return std::make_shared<algorithm_impl<adaptive_algorithm_mccc>>(
        constellation, dsp::criterion::correntropy, forgetting_factor, kernel_width);
}

} // namespace gr::robust
