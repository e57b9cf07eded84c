// SPDX-License-Identifier: GPL-3.0-or-later
// The carrier and timing loops, closed around ideal detectors with Gaussian noise.
#include "dsp/sync/carrier_loop.h"
#include "dsp/sync/symbol_clock.h"
#include "random_symbols.h"

#include <boost/core/lightweight_test.hpp>

namespace gr::robust::dsp::test {
namespace {

constexpr float noise = 0.01f;
constexpr index block_symbols = 32;

/// In turns and symbols; `walk` is in radians a symbol.
struct oscillator {
    double frequency = 0;
    double rate = 0;
    double walk = 0;
    double phase = 0;
};

/// Returns the mean square of the phase error, in radians, over the last half.
double follow(carrier_loop& loop, oscillator truth, random_symbols& draw)
{
    constexpr index blocks = 2000;
    pll pass(block_symbols, block_symbols);
    double squares = 0;
    for (index block = 0; block < blocks; ++block) {
        pass.start(loop.tuning(block_symbols, noise));
        const index interval = pass.tuned().interval;
        for (index start = 0; start < block_symbols; start += interval) {
            double lead = 0;
            for (index t = 0; t < interval; ++t) {
                const double applied =
                    loop.nco().phase +
                    loop.nco().frequency * static_cast<float>(start + t) + pass.phase() +
                    pass.frequency() * static_cast<float>(t);
                const double error = two_pi * std::remainder(truth.phase - applied, 1);
                lead += error + draw.noise(noise).imag();
                squares += block >= blocks / 2 ? error * error : 0;
                truth.phase += truth.frequency + truth.walk * draw.normal() / two_pi;
                truth.frequency += truth.rate;
            }
            pass.update(static_cast<float>(lead) / static_cast<float>(interval),
                        interval);
        }
        loop.follow(pass, { block_symbols, noise, noise / 2, 1, true, true });
    }
    return 2 * squares / (blocks * block_symbols);
}

void a_still_carrier_adds_no_noise(const slicer& points, random_symbols& draw)
{
    carrier_loop loop(points);
    BOOST_TEST_LT(follow(loop, { 1e-4 }, draw), noise / 100);
    BOOST_TEST_LT(std::abs(loop.nco().frequency - 1e-4f), 5e-6f);
}

void phase_noise_is_within_3_db_of_a_kalman_filter(const slicer& points,
                                                   random_symbols& draw)
{
    for (const double walk : { 0.002, 0.01 }) {
        carrier_loop loop(points);
        const double best = walk * std::sqrt(noise / 2);
        BOOST_TEST_LT(follow(loop, { 0, 0, walk }, draw), 2 * best);
    }
}

void a_doppler_ramp_leaves_no_lag(const slicer& points, random_symbols& draw)
{
    carrier_loop loop(points);
    BOOST_TEST_LT(follow(loop, { 0, 1e-6 }, draw), noise / 20);
}

void a_given_bandwidth_stays(const slicer& points, random_symbols& draw)
{
    carrier_loop loop(points);
    loop.set_bandwidth(0.05f);
    // The jitter's variance is about 1.25 times the bandwidth times the noise.
    BOOST_TEST_LT(std::abs(std::log(follow(loop, {}, draw) / (1.25 * 0.05 * noise))),
                  0.4);
    BOOST_TEST_EQ(loop.bandwidth(), 0.05f);
}

void noise_does_not_move_the_trusted_frequency(const slicer& points, random_symbols& draw)
{
    carrier_loop loop(points);
    loop.restart({ 0, 0.01f }, false);
    follow(loop, { 0.01 }, draw);
    pll pass(block_symbols, block_symbols);
    for (int block = 0; block < 1000; ++block) {
        pass.start(loop.tuning(block_symbols, 1));
        pass.update(0.1f, block_symbols);
        loop.follow(pass, { block_symbols, 1, 1, 1, false, false });
    }
    BOOST_TEST_LT(std::abs(loop.trusted_frequency() - 0.01f), 1e-5f);
}

/// Returns the timing after 100,000 symbols, and checks that it stays near the truth.
timing follow_clock(float rate, random_symbols& draw)
{
    constexpr index sps = 2;
    const float variance = noise / (2 * slope_power(sps));
    symbol_clock clock(sps);
    timing grid;
    float late = 0;
    for (index block = 0; block < 100000 / block_symbols; ++block) {
        late += (grid.rate - rate) * block_symbols * sps;
        const float seen = late + draw.normal() * std::sqrt(variance / block_symbols);
        grid = clock.update({ 0, grid.rate }, { seen, variance }, block_symbols, 1e9f);
        late += grid.offset;
        if (!BOOST_TEST_LT(std::abs(late), block < 300 ? 0.3f : 0.03f)) {
            break;
        }
    }
    return grid;
}

void the_clock_is_followed_if_it_drifts(random_symbols& draw)
{
    BOOST_TEST(follow_clock(0, draw).is_nominal());
    for (const float rate : { 5e-6f, -1e-4f, 1e-3f }) {
        BOOST_TEST_LT(std::abs(follow_clock(rate, draw).rate - rate), 2e-6f);
    }
}

} // namespace
} // namespace gr::robust::dsp::test

int main()
{
    using namespace gr::robust::dsp::test;
    const gr::robust::dsp::slicer points(qpsk());
    random_symbols draw(1);
    a_still_carrier_adds_no_noise(points, draw);
    phase_noise_is_within_3_db_of_a_kalman_filter(points, draw);
    a_doppler_ramp_leaves_no_lag(points, draw);
    a_given_bandwidth_stays(points, draw);
    noise_does_not_move_the_trusted_frequency(points, draw);
    the_clock_is_followed_if_it_drifts(draw);
    return boost::report_errors();
}
