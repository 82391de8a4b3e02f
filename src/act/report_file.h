/* Reports on disk. They name a job's arguments, so only their owner may read new files. */
#pragma once

#include <stdbool.h>

#include "model/report.h"

#define REPORT_FILE_PATTERN "hangdog-*.json" /* the names that reports get in a directory */
#define REPORT_FILE_ROTATE_SIZE (64 << 20)

/* Whether something is at `path` already, and what is added to it may reach another user. */
bool report_file_is_for_others(const char *path);

/*
 * Writes the report to `path`, whole or not at all. If `path` is a directory or ends in '/', the
 * report gets a new name inside it, and that one directory is created if need be. A device, a FIFO
 * or /dev/stdout is written to rather than replaced, and given up on if its reader stalls.
 * Returns the path written, which the caller owns, or NULL with errno.
 */
char *report_file_write(const struct report *report, const char *path);

/*
 * Adds the recovery to the report at `path`, if that is still there, and is the caller's own report
 * of a hang of this job. False, with errno, if it cannot be written.
 */
bool report_file_note_recovery(const char *path, const struct snapshot *job,
                               struct recovery recovery);

/*
 * Appends a report or snapshot to `path` as one line. A file that would outgrow
 * REPORT_FILE_ROTATE_SIZE is first renamed to PATH.1. Returns false with errno.
 */
bool report_file_append(const char *json, const char *path);
