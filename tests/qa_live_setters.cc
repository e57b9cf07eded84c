// SPDX-License-Identifier: GPL-3.0-or-later
// Every C++ block runs while other threads call its methods. ThreadSanitizer watches this
// in CI, since it cannot follow Python.
#include <gnuradio/blocks/message_strobe.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/digital/linear_equalizer.h>
#include <gnuradio/robust/adaptive_algorithms.h>
#include <gnuradio/robust/alpha_stable_noise_source.h>
#include <gnuradio/robust/bca_separator.h>
#include <gnuradio/robust/burst_deframer.h>
#include <gnuradio/robust/burst_framer.h>
#include <gnuradio/robust/clms_equalizer.h>
#include <gnuradio/robust/impulse_blanker.h>
#include <gnuradio/robust/mccc_equalizer.h>
#include <gnuradio/robust/preamble_detector.h>
#include <gnuradio/robust/sequence_detector.h>
#include <gnuradio/robust/soft_demapper.h>
#include <gnuradio/top_block.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <thread>

namespace {

using namespace gr::robust;
/// Each call gets `odd`, which is true for a short while now and then.
using calls = std::vector<std::function<void(bool odd)>>;

void drain(gr::top_block& graph, const gr::block_sptr& block, int port = 0)
{
    const auto size = block->output_signature()->sizeof_stream_item(port);
    graph.connect(block, port, gr::blocks::null_sink::make(size), 0);
}

void meddle_with_receiver(const receiver::sptr& block, calls& meddling)
{
    meddling.emplace_back([block](bool odd) {
        block->set_adapt_after_training(!odd);
        block->set_track_carrier(!odd);
        block->set_carrier_bandwidth(odd ? 0.05 : 0);
        block->set_status_interval(odd ? 1 : block->latency());
        if (odd && block->status().locked) {
            block->reset();
        }
    });
}

void add_equalizers(gr::top_block& graph,
                    const gr::block_sptr& tagged,
                    const gr::digital::constellation_sptr& qpsk,
                    const std::vector<gr_complex>& preamble,
                    calls& meddling)
{
    const auto mccc = mccc_equalizer::make(9, 1, qpsk, preamble, "corr_est", 2);
    const auto blind = clms_equalizer::make(9, 1, qpsk);
    for (const equalizer::sptr& block : std::vector<equalizer::sptr>{ mccc, blind }) {
        graph.connect(tagged, 0, block, 0);
        drain(graph, block, 1);
        drain(graph, block, 2);
        meddle_with_receiver(block, meddling);
        meddling.emplace_back([block](bool odd) {
            block->set_taps(block->taps());
            block->set_decision_delay(odd ? block->decision_delay() / 2 : -1);
            block->set_clip_impulses(!odd);
        });
    }
    const auto demapper = soft_demapper::make(qpsk);
    graph.connect(mccc, 0, demapper, 0);
    drain(graph, demapper);
    drain(graph, blind);
    meddling.emplace_back([=](bool odd) {
        mccc->set_kernel_width(odd ? demapper->noise_scale() : 0);
        mccc->set_forgetting_factor(odd ? 0.99 : 0);
        blind->set_step_size(odd ? 0.01 : 0);
        demapper->reset();
    });

    const auto shared = adaptive_algorithm_mccc::make(qpsk);
    for (const unsigned taps : { 3, 5 }) {
        const auto stock = gr::digital::linear_equalizer::make(
            taps, 1, shared, true, preamble, "corr_est");
        graph.connect(tagged, 0, stock, 0);
        drain(graph, stock);
    }
}

void add_separator(gr::top_block& graph, const gr::block_sptr& signal, calls& meddling)
{
    const auto noise = alpha_stable_noise_source_c::make(1.5, 0.1, 1);
    const auto real_noise = alpha_stable_noise_source_f::make(1.5);
    const auto separator = bca_separator::make(2, 1, 256);
    graph.connect(signal, 0, separator, 0);
    graph.connect(noise, 0, separator, 1);
    drain(graph, separator);
    drain(graph, real_noise);
    meddling.emplace_back([=](bool odd) {
        noise->set_alpha(odd ? 2 : real_noise->alpha());
        noise->set_burst_length(odd ? 8 : 1);
        real_noise->set_beta(odd ? 1 : 0);
        real_noise->set_scale(noise->scale());
        separator->set_adapt(!odd);
        separator->set_status_interval(separator->status().num_sources);
        if (odd) {
            separator->reset();
        }
    });
}

} // namespace

int main()
try {
    gr::logging::singleton().set_default_level(gr::log_level::err);
    const auto graph = gr::make_top_block("live_setters");
    const auto qpsk = gr::digital::constellation_qpsk::make()->base();
    const auto pdus = gr::blocks::message_strobe::make(
        pmt::cons(pmt::PMT_NIL, pmt::make_u8vector(20, 7)), 5);
    const auto framer = burst_framer::make(qpsk, 1, 3000, false);
    const auto deframer = burst_deframer::make(qpsk, 1);
    const auto blanker = impulse_blanker::make();
    const auto finder = preamble_detector::make(deframer->preamble(), 1);
    const auto detector = sequence_detector::make(1, qpsk, deframer->preamble());
    graph->msg_connect(pdus, "strobe", framer, "in");
    graph->connect(framer, 0, blanker, 0);
    graph->connect(blanker, 0, finder, 0);
    graph->connect(finder, 0, detector, 0);
    graph->connect(detector, 0, deframer, 0);
    graph->connect(detector, 1, deframer, 1);

    calls meddling{ [=](bool odd) {
        blanker->set_threshold(odd ? 3 : 0);
        blanker->set_mode(odd ? blanker_mode::clip : blanker_mode::taper);
        finder->set_false_alarm_rate(odd ? 1e-9 + blanker->share_hit() * 1e-9 : 1e-7);
        detector->set_effort(
            odd ? 1 + static_cast<int>(detector->impulse_response().size()) : 8);
    } };
    meddle_with_receiver(detector, meddling);
    add_equalizers(*graph, finder, qpsk, deframer->preamble(), meddling);
    add_separator(*graph, framer, meddling);

    constexpr std::uint64_t wanted = 100;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    const auto meddle = [&] {
        for (int turn = 1; deframer->status().packets < wanted &&
                           std::chrono::steady_clock::now() < deadline;
             ++turn) {
            for (const auto& call : meddling) {
                call(turn % 20 == 0);
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    };
    graph->start();
    std::thread other(meddle);
    meddle();
    other.join();
    graph->stop();
    graph->wait();
    std::cout << deframer->status().packets << " packets of " << finder->detections()
              << '\n';
    return deframer->status().packets >= wanted ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
