/* Writing that neither blocks for ever on a reader nor dies of a signal. */
#pragma once

#include <stdbool.h>

#include "base/duration.h"

#define WRITE_DEADLINE (5 * SECOND)

/* Whether `path` leads to a device, a FIFO or one of this process's descriptors. */
bool write_is_stream(const char *path);

/* These return false with errno: ETIMEDOUT if the reader took longer than WRITE_DEADLINE. */
bool write_to_stream(const char *path, const char *text);
bool write_all(int fd, const char *text);
