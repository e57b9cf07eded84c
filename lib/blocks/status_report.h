// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>
#include <pmt/pmt.h>

#include <chrono>
#include <optional>
#include <string>

namespace gr::robust {

inline pmt::pmt_t to_pmt(bool value) { return pmt::from_bool(value); }
inline pmt::pmt_t to_pmt(float value) { return pmt::from_double(value); }
inline pmt::pmt_t to_pmt(std::uint64_t value) { return pmt::from_uint64(value); }

/// A status struct as a message.
template <typename Status>
pmt::pmt_t to_dict(const Status& status)
{
    pmt::pmt_t dict = pmt::make_dict();
    status.for_each([&](const char* name, const auto& value) {
        dict = pmt::dict_add(dict, pmt::mp(name), to_pmt(value));
    });
    return dict;
}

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
        if (d_logged > 0 && now - d_last < std::chrono::seconds(10)) {
            return false;
        }
        d_logged = faults;
        d_last = now;
        return true;
    }

private:
    std::uint64_t d_logged = 0;
    std::chrono::steady_clock::time_point d_last;
};

} // namespace gr::robust
