/*
 * Letting go of what the job was given open. A copy held by hangdog would put off the end-of-file
 * or the SIGPIPE that the job's close() owes to the other end.
 */
#pragma once

#include <stddef.h>

/* Closes all descriptors above standard error, but for the `count` that are listed. */
void descriptors_keep(const int *kept, size_t count);

/* Puts /dev/null in the place of a standard stream. */
void descriptors_silence(int fd);

/* Keeps only those listed, and a standard error that is parked (see notice.h). */
void descriptors_release(const int *kept, size_t count);
