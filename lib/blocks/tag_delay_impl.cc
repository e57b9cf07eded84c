// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/buffered_block.h"

#include <gnuradio/robust/tag_delay.h>

#include <atomic>

namespace gr::robust {

namespace {

class tag_delay_impl final : public tag_delay
{
public:
    tag_delay_impl() : gr::sync_block("tag_delay", complex_streams(1), complex_streams(1))
    {
        set_tag_propagation_policy(TPP_DONT);
    }

    void set_delay(unsigned samples) override { d_delay = samples; }

    int work(int noutput_items,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        std::copy_n(static_cast<const gr_complex*>(input_items[0]),
                    noutput_items,
                    static_cast<gr_complex*>(output_items[0]));
        get_tags_in_window(d_tags, 0, 0, noutput_items);
        for (gr::tag_t& tag : d_tags) {
            tag.offset += d_delay;
            add_item_tag(0, tag);
        }
        return noutput_items;
    }

private:
    std::atomic<unsigned> d_delay = 0;
    std::vector<gr::tag_t> d_tags;
};

} // namespace

tag_delay::sptr tag_delay::make() { return gnuradio::make_block_sptr<tag_delay_impl>(); }

} // namespace gr::robust
