// SPDX-License-Identifier: GPL-3.0-or-later
// The classes that watch the input and the symbols for the supervisor.
#include "dsp/receiver/agc.h"
#include "dsp/receiver/blind_schedule.h"
#include "dsp/receiver/symbol_monitor.h"
#include "random_symbols.h"

#include <boost/core/lightweight_test.hpp>

namespace gr::robust::dsp::test {
namespace {

constexpr index count = 128;

void inner_points_are_no_gain_step()
{
    agc level;
    level.restart(4);
    BOOST_TEST(level.has_stepped(0.8f) && level.has_stepped(9) && !level.has_stepped(5));
    for (int block = 0; block < 100; ++block) {
        level.observe(0.8f, 0.2f);
    }
    BOOST_TEST(!level.has_stepped(0.8f) && !level.has_stepped(4));
    BOOST_TEST_LT(std::abs(level.preferred_gain(10) - 0.5f), 1e-3f);
}

template <typename Symbol>
pattern pattern_of(Symbol symbol)
{
    const slicer points(qpsk());
    const index history = symbol_monitor::history_symbols;
    const planar_buffer symbols = tabulate(history + count, symbol);
    symbol_monitor monitor(points, count);
    monitor.remember(symbols, history);
    return monitor.pattern_of(symbols + history, count);
}

void patterns_are_told_apart(random_symbols& draw)
{
    const std::vector<complex> points = qpsk();
    BOOST_TEST(pattern_of([&](index) { return draw.symbol() + draw.noise(0.1f); }) ==
               pattern::random);
    BOOST_TEST(pattern_of([&](index) { return points[1] + draw.noise(0.05f); }) ==
               pattern::tone);
    BOOST_TEST(pattern_of([&](index t) { return points[t * t % 7 % 4]; }) ==
               pattern::periodic);
    BOOST_TEST(pattern_of([&](index t) {
                   return t % 4 == 0 ? draw.symbol() : points[0];
               }) != pattern::random);

    BOOST_TEST(
        is_plain(tabulate(count, [&](index t) { return points[t % 2 * 2]; }), count));
    BOOST_TEST(!is_plain(tabulate(count, [&](index) { return draw.symbol(); }), count));
}

void a_turned_carrier_scatters_along_the_circle(random_symbols& draw)
{
    const slicer points(qpsk());
    symbol_monitor monitor(points, count);
    const auto share_at = [&](float radians) {
        const planar_buffer symbols = tabulate(count, [&](index) {
            return draw.symbol() * std::polar(1.0f, radians) + draw.noise(0.02f);
        });
        return monitor.scatter_of(symbols, count, 1).tangential_share();
    };
    BOOST_TEST_LT(std::abs(share_at(0) - 1), 0.3f);
    BOOST_TEST_GT(share_at(0.4f), 1.7f);
}

/// The fits that fall due in so many blocks, all of which fail.
template <typename Sample>
int fits_in(blind_schedule& schedule, int blocks, float level, Sample sample)
{
    int fits = 0;
    for (int block = 0; block < blocks; ++block) {
        const planar_buffer samples = tabulate(count, sample);
        symbol_run ahead;
        ahead.samples = samples;
        ahead.count = count;
        ahead.level = level;
        schedule.observe(ahead);
        if (schedule.due()) {
            ++fits;
            schedule.wait(2 * count);
        }
    }
    return fits;
}

void failed_fits_are_spaced_out_until_a_burst_comes(random_symbols& draw)
{
    const auto noise = [&](index) { return draw.noise(1); };
    // A burst shows in its power or, behind an AGC, in its kurtosis.
    for (const float amplitude : { 4.0f, 1.0f }) {
        blind_schedule schedule;
        BOOST_TEST_LT(fits_in(schedule, 1000, 1.4f, noise), 30);
        schedule.wait(100000);
        const auto burst = [&](index) {
            return amplitude * draw.symbol() + draw.noise(0.1f);
        };
        BOOST_TEST_EQ(fits_in(schedule, 2, amplitude * amplitude, burst), 1);
    }
}

} // namespace
} // namespace gr::robust::dsp::test

int main()
{
    using namespace gr::robust::dsp::test;
    random_symbols draw(1);
    inner_points_are_no_gain_step();
    patterns_are_told_apart(draw);
    a_turned_carrier_scatters_along_the_circle(draw);
    failed_fits_are_spaced_out_until_a_burst_comes(draw);
    return boost::report_errors();
}
