/* Files of lines that only grow, which several processes may write. */
#pragma once

#include <stdbool.h>

/*
 * Makes the file, for its owner alone, if need be. Where it is `exposed` (see safe_path.h), it must
 * be a plain file of the caller's own. Returns a descriptor, or -1 with errno.
 */
int append_open(const char *path, bool exposed);

/* Starts on a new line, even if the last one was cut short. False with errno. */
bool append_lines(int fd, const char *lines);

/*
 * Puts the lines on disk, all or none, in turn with other such writers. It makes the last directory
 * if need be, and follows no link of another user's. It may block. False with errno.
 */
bool append_durably(const char *path, const char *lines);
