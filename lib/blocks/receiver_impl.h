// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/locked_options.h"
#include "blocks/receiver_ports.h"

namespace gr::robust {

/// The methods of gr::robust::receiver, for any engine.
template <typename Interface, typename Engine>
class receiver_impl : public Interface, public receiver_ports
{
public:
    template <typename Design>
    receiver_impl(const Design& design, const std::string& training_start_tag)
        : receiver_ports(design.sps, training_start_tag),
          d_engine(design, {})
    {
    }

    void reset() override
    {
        const std::scoped_lock lock(d_mutex);
        d_engine.reset();
    }
    receiver_status status() const override
    {
        const std::scoped_lock lock(d_mutex);
        return d_engine.status();
    }
    int latency() const override { return static_cast<int>(d_engine.latency()); }
    bool adapt_after_training() const override
    {
        return d_options.get().adapt_after_training;
    }
    void set_adapt_after_training(bool on) override
    {
        d_options.set(&options::adapt_after_training, on);
    }
    bool track_carrier() const override { return d_options.get().track_carrier; }
    void set_track_carrier(bool on) override
    {
        d_options.set(&options::track_carrier, on);
    }
    double carrier_bandwidth() const override
    {
        return d_options.get().carrier_bandwidth;
    }
    void set_carrier_bandwidth(double bandwidth) override
    {
        d_options.set(&options::carrier_bandwidth, bandwidth);
    }

    int status_interval() const override { return d_status.interval(); }
    void set_status_interval(int symbols) override { d_status.set_interval(symbols); }

protected:
    using options = typename locked_options<Engine>::options;

    dsp::receiver& engine() override { return d_engine; }

    Engine d_engine;
    locked_options<Engine> d_options{ d_engine, d_mutex };
};

} // namespace gr::robust
