// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/constellation_points.h"
#include "blocks/receiver_impl.h"
#include "dsp/detector/detector.h"

#include <gnuradio/robust/sequence_detector.h>

namespace gr::robust {
namespace {

class sequence_detector_impl final
    : public receiver_impl<sequence_detector, dsp::detector>
{
public:
    sequence_detector_impl(const dsp::detector_design& design, const std::string& tag)
        : gr::block("sequence_detector", complex_streams(1), complex_streams(1)),
          receiver_impl(design, tag)
    {
        if (d_engine.bits() > 0) {
            add_output({ sizeof(float), d_engine.bits(), false, [this] {
                            return d_engine.soft_bits();
                        } });
        }
    }

    int effort() const override { return d_options.get().effort; }
    void set_effort(int paths) override
    {
        d_options.set(&dsp::detector_options::effort, paths);
    }
    std::vector<gr_complex> impulse_response() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine.impulse_response();
    }
};

} // namespace

sequence_detector::sptr
sequence_detector::make(int sps,
                        const digital::constellation_sptr& constellation,
                        const std::vector<gr_complex>& training_sequence,
                        const std::string& training_start_tag)
{
    return gnuradio::make_block_sptr<sequence_detector_impl>(
        dsp::detector_design{
            sps, points_of(constellation), labels_of(constellation), training_sequence },
        training_start_tag);
}

} // namespace gr::robust
