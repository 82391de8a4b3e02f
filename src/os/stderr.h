/*
 * Standard error while a job runs. It is the job's too, so hangdog must neither delay a pipe's
 * end-of-file nor wait for a reader that has stopped reading.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/duration.h"

#define STDERR_LIMIT (3 * SECOND)

/* If standard error is a pipe, stops being one of its writers, but keeps a way to reopen it. */
void stderr_detach(void);

/* Becomes a writer again. True if it was detached. */
bool stderr_reattach(void);

/* Writes text that is already clean, or as much as is taken within STDERR_LIMIT. */
void stderr_write(const char *text, size_t size);

/* diag_say(), by way of stderr_write(). */
void stderr_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
