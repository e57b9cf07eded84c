// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_robust_EXPORTS
#define ROBUST_API __GR_ATTR_EXPORT
#else
#define ROBUST_API __GR_ATTR_IMPORT
#endif
