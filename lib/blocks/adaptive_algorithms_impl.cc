// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/constellation_points.h"
#include "dsp/checks.h"
#include "dsp/equalizer/settings.h"
#include "dsp/equalizer/tap_follower.h"
#include "dsp/receiver/slicer.h"
#include "dsp/simd/kernels.h"

#include <gnuradio/robust/adaptive_algorithms.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace gr::robust {

namespace {

/// The state for each of the equalizers that share an algorithm, as flowgraphs do with
/// the stateless stock ones. An equalizer shows only where its taps lie, and never says
/// that it has gone.
class follower_pool
{
public:
    explicit follower_pool(const dsp::tap_follower::settings& settings)
        : d_settings(settings)
    {
    }

    /// A new equalizer may lie where an old one did, so each must prove itself again.
    void expect_newcomer(std::size_t most_alive)
    {
        const std::scoped_lock lock(d_mutex);
        while (d_entries.size() > most_alive + spare_entries) {
            d_entries.erase(std::min_element(
                d_entries.begin(), d_entries.end(), [](const auto& a, const auto& b) {
                    return a.second.last_use < b.second.last_use;
                }));
        }
        d_last_newcomer = ++d_clock;
    }

    void update(gr_complex* taps,
                unsigned size,
                const gr_complex* in,
                gr_complex error,
                bool missed)
    {
        const std::scoped_lock lock(d_mutex);
        const place key{ taps, size };
        auto found = d_entries.find(key);
        if (found == d_entries.end() || is_of_another(found->second, taps)) {
            found = d_entries.insert_or_assign(key, entry{ { size, d_settings }, {}, 0 })
                        .first;
        }
        entry& own = found->second;
        own.follower.update(taps, in, error, missed);
        own.taps_left.assign(taps, taps + size);
        own.last_use = ++d_clock;
    }

private:
    using place = std::pair<const gr_complex*, unsigned>;
    struct entry {
        dsp::tap_follower follower;
        std::vector<gr_complex> taps_left;
        std::uint64_t last_use;
    };

    /// An idle equalizer keeps its state while so many others come and go.
    static constexpr std::size_t spare_entries = 16;

    bool is_of_another(const entry& old, const gr_complex* taps) const
    {
        return old.last_use < d_last_newcomer &&
               !std::equal(old.taps_left.begin(), old.taps_left.end(), taps);
    }

    dsp::tap_follower::settings d_settings;
    std::mutex d_mutex;
    std::map<place, entry> d_entries;
    std::uint64_t d_clock = 0;
    std::uint64_t d_last_newcomer = 0;
};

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
          d_symbol_power(d_points.scale() * d_points.scale()),
          d_followers(
              { cost,
                dsp::in_range("forgetting_factor", forgetting_factor, 0.5, 1),
                static_cast<float>(dsp::in_range("kernel_width", kernel_width, 0, 1e12)),
                d_symbol_power })
    {
    }

    void initialize_taps(std::vector<gr_complex>& taps) override
    {
        dsp::in_range("num_taps", taps.size(), 1, dsp::equalizer_design::max_taps);
        Interface::initialize_taps(taps);
        // Each equalizer holds a reference to its algorithm.
        d_followers.expect_newcomer(this->weak_from_this().use_count());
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
            std::norm(error) >
            1.01f * std::norm(error_dd(output, decision)) + 1e-4f * d_symbol_power;
        d_followers.update(taps, num_taps, in, error, missed);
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
    float d_symbol_power;
    follower_pool d_followers;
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
