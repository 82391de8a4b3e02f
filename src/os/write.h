/* Writing that neither blocks for ever on a reader nor dies of a signal. */
#pragma once

#include <stdbool.h>

#include "base/duration.h"

#define OUTLET_DEADLINE (5 * SECOND)

/* Whether `path` leads to a device, a FIFO or one of this process's descriptors. */
bool outlet_is_stream(const char *path);

/* These return false with errno: ETIMEDOUT if the reader took longer than OUTLET_DEADLINE. */
bool outlet_write_stream(const char *path, const char *text);
bool outlet_write(int fd, const char *text);
