// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/digital/constellation.h>
#include <gnuradio/robust/api.h>
#include <gnuradio/robust/separator_status.h>

namespace gr::robust {

/*!
 * \brief Blind source separation by the minimum-perimeter criterion of bounded component
 * analysis.
 *
 * The inputs are antennas with a common clock. Each source gets an output, at unit power,
 * and the spare outputs carry what remains. Output sample i belongs to input sample i,
 * and waits for the end of its block. The message port "status" sends a dictionary of
 * separator_status. Every method is safe while the flowgraph runs.
 */
class ROBUST_API bca_separator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<bca_separator>;

    /*!
     * \param num_inputs Antennas, 2 to 16.
     * \param num_outputs 1 to num_inputs.
     * \param block_size The latency: 64 to 65,536 samples, and at least 8 an antenna.
     * \param constellations Decisions refine the sources that fit one of them.
     * \param sps Samples a symbol of root-raised-cosine sources, 2 to 32; 0 if unknown.
     * \param rolloff The pulses' excess bandwidth, 0.05 to 1.
     * \param num_sources Up to num_inputs; 0 lets the block count them.
     * \param wanted_band The edges of output 0's source, in cycles a sample; or empty.
     * \param wanted_preamble Or 32 to 4,096 samples that this source sends; or empty.
     */
    static sptr make(int num_inputs,
                     int num_outputs,
                     int block_size = 1024,
                     const std::vector<digital::constellation_sptr>& constellations = {},
                     double sps = 0,
                     double rolloff = 0.35,
                     int num_sources = 0,
                     const std::vector<double>& wanted_band = {},
                     const std::vector<gr_complex>& wanted_preamble = {});

    //! The solution for the last block, and how good it is.
    virtual separator_status status() const = 0;

    //! Forgets the sources and their outputs. No sample is lost.
    virtual void reset() = 0;

    //! True by default. If false, the matrix stays as it is.
    virtual bool adapt() const = 0;
    virtual void set_adapt(bool adapt) = 0;

    //! Samples between status messages, 100,000 by default; 0 sends none. A change in the
    //! number of sources or in the problem is sent at once.
    virtual int status_interval() const = 0;
    virtual void set_status_interval(int samples) = 0;
};

} // namespace gr::robust
