// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/blocks/head.h>
#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/robust/alpha_stable_noise_source.h>
#include <gnuradio/top_block.h>

#include <cstdlib>

int main()
{
    constexpr std::size_t count = 1000;
    const auto noise = gr::robust::alpha_stable_noise_source_c::make(1.5);
    const auto head = gr::blocks::head::make(sizeof(gr_complex), count);
    const auto sink = gr::blocks::vector_sink_c::make();

    const auto graph = gr::make_top_block("consumer");
    graph->connect(noise, 0, head, 0);
    graph->connect(head, 0, sink, 0);
    graph->run();
    return sink->data().size() == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
