/*
 * Closing the descriptors that hangdog shares with the job. While hangdog holds a copy, the job's
 * close() gives the other end no end-of-file and no SIGPIPE.
 */
#pragma once

#include <stddef.h>

/* Closes all descriptors above standard error, but for the `count` that are listed. */
void descriptors_keep(const int *kept, size_t count);

/* Puts /dev/null in the place of a standard stream. */
void descriptors_silence(int fd);

/* Keeps only those listed, and a standard error that is detached (see stderr.h). */
void descriptors_release(const int *kept, size_t count);

/* The job may have set O_NONBLOCK, which is shared. So such a pipe or terminal is opened again. */
void descriptors_make_blocking(int fd);
