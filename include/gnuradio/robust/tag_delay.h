// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/api.h>
#include <gnuradio/sync_block.h>

namespace gr::robust {

/*!
 * \brief A part of impulsive_channel: passes samples, and puts their tags on later ones.
 *
 * declare_sample_delay() would do, but it can crash while another thread starts the
 * flowgraph.
 */
class ROBUST_API tag_delay : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<tag_delay>;

    static sptr make();
    virtual void set_delay(unsigned samples) = 0;
};

} // namespace gr::robust
