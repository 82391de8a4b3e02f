/*
 * The files of a job's owner. Each function works in a child that has become that user, with a time
 * limit, so a planted link leads nowhere that the user could not go, and root squashing is no bar.
 * Once one has run out of time, the next for that user fail at once with ETIMEDOUT.
 */
#pragma once

#include "act/responder.h"

/*
 * Writes the report over `earlier` or, if that is NULL, under a new name: in ~/.hangdog, which
 * login nodes share, or failing that in `directory`. Old reports in the first are removed.
 * Returns the path, which the caller owns, or NULL with errno.
 */
char *owner_files_write_report(const struct responder *responder, const struct report *report,
                               const char *earlier, const char *directory);

/* Says in that copy that the job has recovered. False with errno. */
bool owner_files_note_recovery(const struct responder *responder, const struct report *report,
                               struct recovery recovery);

/*
 * Appends to an existing file: `path`, or `name` in that directory. False with errno: EINVAL if it
 * is no plain file.
 */
bool owner_files_append(const struct responder *responder, const char *path, const char *name,
                        const char *text);

/*
 * Copies a file to PATH.runN, for the first free N above `number`. Returns that path, which the
 * caller owns, or NULL with errno: EINVAL if it is no plain file.
 */
char *owner_files_copy(const struct responder *responder, const char *path, int number);

/* False with errno, which is ENOENT only if the file is known to be absent. */
bool owner_files_exist(const struct responder *responder, const char *path);
