// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"

#include <gnuradio/basic_block.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gr::robust {

inline pmt::pmt_t to_pmt(bool value) { return pmt::from_bool(value); }
inline pmt::pmt_t to_pmt(int value) { return pmt::from_long(value); }
inline pmt::pmt_t to_pmt(float value) { return pmt::from_double(value); }
inline pmt::pmt_t to_pmt(double value) { return pmt::from_double(value); }
inline pmt::pmt_t to_pmt(std::uint64_t value) { return pmt::from_uint64(value); }
inline pmt::pmt_t to_pmt(const std::string& text) { return pmt::intern(text); }
inline pmt::pmt_t to_pmt(const std::vector<int>& values)
{
    return pmt::init_s32vector(values.size(), values);
}
inline pmt::pmt_t to_pmt(const std::vector<float>& values)
{
    return pmt::init_f32vector(values.size(), values);
}
inline pmt::pmt_t to_pmt(const std::vector<gr_complex>& values)
{
    return pmt::init_c32vector(values.size(), values);
}

/// The message port "status", which sends a status struct as a dictionary.
class status_port
{
public:
    status_port(gr::basic_block& owner, int interval)
        : d_owner(owner),
          d_interval(interval)
    {
        d_owner.message_port_register_out(d_name);
    }

    int interval() const { return d_interval; }
    void set_interval(int items)
    {
        dsp::require(items >= 0, "status_interval", "0 or more", items);
        d_interval = items;
    }

    /// Counts items, and says when an interval has passed.
    bool due(std::int64_t items)
    {
        const int interval = d_interval;
        if (interval == 0 || (d_items += items) < interval) {
            return false;
        }
        d_items %= interval;
        return true;
    }

    /// Calls get_status() only if someone listens.
    template <typename GetStatus>
    void send(GetStatus get_status)
    {
        if (d_interval == 0 || pmt::is_null(d_owner.message_subscribers(d_name))) {
            return;
        }
        pmt::pmt_t dict = pmt::make_dict();
        get_status().for_each([&](const char* name, const auto& value) {
            dict = pmt::dict_add(dict, pmt::mp(name), to_pmt(value));
        });
        d_owner.message_port_pub(d_name, dict);
    }

private:
    gr::basic_block& d_owner;
    pmt::pmt_t d_name = pmt::mp("status");
    std::atomic<int> d_interval;
    std::int64_t d_items = 0;
};

/// Says when a count of faults deserves a log line: at once, then every ten seconds at
/// most.
class fault_log_limiter
{
public:
    bool due(std::uint64_t faults)
    {
        if (faults == d_logged) {
            return false;
        }
        const auto now = std::chrono::steady_clock::now();
        if (now < d_quiet_until) {
            return false;
        }
        d_logged = faults;
        d_quiet_until = now + std::chrono::seconds(10);
        return true;
    }

    /// There was nothing to say after all.
    void refund() { d_quiet_until = {}; }

private:
    std::uint64_t d_logged = 0;
    std::chrono::steady_clock::time_point d_quiet_until;
};

} // namespace gr::robust
