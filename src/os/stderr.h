/*
 * Standard error while a job runs. It is the job's too, so hangdog must neither hold a pipe's
 * end-of-file back nor wait for a reader that has stopped reading.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/duration.h"

#define NOTICE_LIMIT (3 * SECOND)

/* If standard error is a pipe, stops being one of its writers, but keeps the means to return. */
void notice_park(void);

/* Becomes a writer again. True if it was parked. */
bool notice_unpark(void);

/* Writes text that is already clean, or as much as is taken within NOTICE_LIMIT. */
void notice_write(const char *text, size_t size);

/* diag_say(), by way of notice_write(). */
void notice_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
