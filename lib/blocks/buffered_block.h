// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/tag_queue.h"
#include "dsp/receiver/sample_source.h"

#include <gnuradio/block.h>
#include <gnuradio/io_signature.h>

namespace gr::robust {

inline io_signature::sptr complex_streams(int count)
{
    return io_signature::make(count, count, sizeof(gr_complex));
}

/// A block that keeps samples inside, and gives them all up when a finite input ends.
/// It has no history and no output multiple, and places its own tags.
class buffered_block : virtual public gr::block
{
public:
    bool check_topology(int ninputs, int noutputs) override;
    bool start() override;
    void forecast(int noutput_items, gr_vector_int& ninput_items_required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

protected:
    buffered_block();

    /// Takes up to `count` items from each input, beginning `offset` items into this
    /// call's, and returns how many. Unless emit() lacked room, it takes at least one.
    virtual int
    absorb(const gr_vector_const_void_star& inputs, int offset, int count) = 0;

    /// Adds what is ready to the `written` items of each output, up to `room` in all.
    /// Returns true if it stopped for want of room.
    virtual bool emit(gr_vector_void_star& outputs, int room, gr_vector_int& written) = 0;

    /// The input has ended, so emit() must stop waiting for more.
    virtual void end_input() = 0;

    /// Everything is out. Any further input is a new stream.
    virtual void end_output() = 0;

    /// absorb() for one input. The samples go to `stream`, and their tags to both lists.
    int feed(dsp::sample_source& stream,
             const gr_vector_const_void_star& inputs,
             int offset,
             int count)
    {
        const auto* samples = static_cast<const gr_complex*>(inputs[0]) + offset;
        return feed(stream, samples, offset, count);
    }
    /// The same, for items from `offset` on that have been converted to `samples`.
    int
    feed(dsp::sample_source& stream, const gr_complex* samples, int offset, int count);

    std::vector<gr::tag_t> d_new_tags;
    tag_queue d_tags;

private:
    bool input_has_ended() const;

    gr_vector_int d_written;
    bool d_ended = false;
    bool d_output_pending = false;
};

} // namespace gr::robust
