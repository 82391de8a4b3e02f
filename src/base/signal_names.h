/* "TERM" and the like, by number. Real-time signals have none. */
#pragma once

#include "base/names.h"

extern const struct names signal_names;
