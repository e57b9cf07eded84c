// SPDX-License-Identifier: GPL-3.0-or-later
// Each transition of the link's state, from reports alone.
#include "dsp/receiver/link_supervisor.h"
#include "random_symbols.h"

#include <boost/core/lightweight_test.hpp>

namespace gr::robust::dsp::test {
namespace {

constexpr index block_symbols = 32;
constexpr float clean = 0.01f;
constexpr float noise = 0.4f; // the median error of QPSK decisions on noise alone

block_report block_with(float error)
{
    block_report block;
    block.count = block_symbols;
    block.error = error;
    block.error_energy = error * block_symbols;
    block.input_power = block.symbol_power = 1;
    return block;
}

block_report silence()
{
    block_report block = block_with(1);
    block.silent = true;
    return block;
}

/// Returns the last action.
link_action feed(link_supervisor& link, const block_report& block, index blocks = 1)
{
    link_action action = link_action::hold;
    for (index n = 0; n < blocks; ++n) {
        action = link.judge(block);
    }
    return action;
}

link_supervisor trained()
{
    link_supervisor link{ slicer(qpsk()) };
    link.on_tag(tag_outcome::replaced, clean);
    feed(link, block_with(clean), 10);
    return link;
}

void stays_idle_until_there_is_an_estimate()
{
    link_supervisor link{ slicer(qpsk()) };
    BOOST_TEST(feed(link, block_with(clean), 100) == link_action::hold);
    link.on_tag(tag_outcome::rejected, clean);
    BOOST_TEST(link.state() == link_state::idle && !link.locked());
}

void locks_on_data_but_not_on_noise_or_a_tone()
{
    block_report tone = block_with(clean);
    tone.symbols = pattern::tone;
    for (const block_report& input : { block_with(noise), tone }) {
        link_supervisor link{ slicer(qpsk()) };
        link.begin();
        feed(link, input, 200);
        BOOST_TEST(link.state() == link_state::acquiring && !link.locked());
        BOOST_TEST(feed(link, block_with(clean), 60) == link_action::learn);
        BOOST_TEST(link.state() == link_state::tracking && link.locked());
        BOOST_TEST_EQ(link.slips(), 0U);
    }
}

void one_lost_block_is_no_dropout()
{
    link_supervisor link = trained();
    BOOST_TEST(feed(link, block_with(noise)) == link_action::hold);
    BOOST_TEST(link.state() == link_state::coasting);
    BOOST_TEST(feed(link, block_with(clean), 50) == link_action::learn);
    BOOST_TEST(link.locked() && link.dropouts() == 0 && link.slips() == 0);
}

void coasts_through_any_silence_and_owns_up_to_a_possible_slip()
{
    link_supervisor link = trained();
    BOOST_TEST(feed(link, silence(), 10000) == link_action::hold);
    BOOST_TEST(link.state() == link_state::coasting && !link.locked());
    feed(link, block_with(clean), 50);
    BOOST_TEST(link.locked() && link.dropouts() == 1 && link.slips() == 1);
}

void gives_up_after_long_noise()
{
    link_supervisor link = trained();
    const index patience = thresholds::longest_coast / block_symbols;
    BOOST_TEST(feed(link, block_with(noise), patience) == link_action::hold);
    BOOST_TEST(feed(link, block_with(noise)) == link_action::take_level);
    BOOST_TEST(link.state() == link_state::acquiring && !link.has_link());
}

void patterns_keep_the_lock_and_freeze_the_taps()
{
    for (const pattern kind : { pattern::biased, pattern::periodic, pattern::tone }) {
        link_supervisor link = trained();
        block_report block = block_with(clean);
        block.symbols = kind;
        block.level_stepped = true; // A run of inner points has little power.
        BOOST_TEST(feed(link, block, 1000) == link_action::follow);
        BOOST_TEST(link.locked() && link.dropouts() == 0);
    }
}

void a_tag_has_to_show_its_sequence()
{
    link_supervisor link = trained();
    BOOST_TEST(link.confirms(clean) && !link.confirms(noise));
    BOOST_TEST(link.is_genuine(0.1f, 128) && !link.is_genuine(0.6f, 128));
    link.on_tag(tag_outcome::forced, noise);
    BOOST_TEST(link.state() == link_state::acquiring && !link.has_link());
    // Below lock, a weak sequence is still far from what chance gives.
    BOOST_TEST(link.is_genuine(0.6f, 128) && !link.is_genuine(0.9f, 128));
}

void a_blind_refit_is_a_slip_and_has_to_be_worth_it()
{
    link_supervisor link = trained();
    BOOST_TEST(!link.accepts_blind_fit(0.09f, 0.1f) &&
               link.accepts_blind_fit(clean, 0.1f));
    link.on_blind_fit(clean, false);
    feed(link, block_with(clean), 50);
    BOOST_TEST(link.locked() && link.slips() == 1);
}

void nonsense_starts_over()
{
    for (const auto fault : { &block_report::diverged, &block_report::self_driven }) {
        link_supervisor link = trained();
        block_report block = block_with(clean);
        block.*fault = true;
        BOOST_TEST(feed(link, block) == link_action::start_over);
    }
}

} // namespace
} // namespace gr::robust::dsp::test

int main()
{
    using namespace gr::robust::dsp::test;
    stays_idle_until_there_is_an_estimate();
    locks_on_data_but_not_on_noise_or_a_tone();
    one_lost_block_is_no_dropout();
    coasts_through_any_silence_and_owns_up_to_a_possible_slip();
    gives_up_after_long_noise();
    patterns_keep_the_lock_and_freeze_the_taps();
    a_tag_has_to_show_its_sequence();
    a_blind_refit_is_a_slip_and_has_to_be_worth_it();
    nonsense_starts_over();
    return boost::report_errors();
}
