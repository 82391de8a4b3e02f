/* The clocks of a process, which a time namespace may have shifted, as CRIU does at a restore. */
#pragma once

#include <time.h>

#include "sample/target.h"

/* What clock_gettime() gives in that process. If that is unknown, a time past every deadline. */
duration clock_read(const struct target *target, clockid_t clock);
