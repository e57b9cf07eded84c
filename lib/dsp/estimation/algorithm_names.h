// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"
#include "dsp/estimation/adaptive_filter.h"

#include <map>
#include <string>

namespace gr::robust::dsp {

inline algorithm algorithm_named(const std::string& name)
{
    static const std::map<std::string, algorithm> algorithms{
        { "mccc", mccc }, { "crls", crls }, { "clms", clms }, { "lad", lad }
    };
    require(algorithms.count(name) > 0, "algorithm", "mccc, crls, clms or lad", name);
    return algorithms.at(name);
}

} // namespace gr::robust::dsp
