/*
 * Who can read a file, going by its mode and those of the directories above it. A line of source is
 * public if everyone can read its file. Any other line goes only where nobody else can read it.
 */
#pragma once

#include <stdbool.h>

enum exposure {
    EXPOSURE_OTHERS, /* another user may be able to read it, or that is not known */
    EXPOSURE_PIPE,   /* or a socket: whoever started hangdog knows where it leads */
    EXPOSURE_NONE,   /* a terminal, or a file that only root and this user can read */
};

/* Whether everyone is sure to be able to read this open file. */
bool exposure_is_public(int fd);

/* Of what is written to an existing file. It may block on a dead file server. */
enum exposure exposure_of_path(const char *path);

/* Call it once, at the start: a watcher's streams may be pipes to the process that did. */
void exposure_init(void);

/* Of hangdog's standard output or error. It is asked once, with a time limit. */
enum exposure exposure_of_stream(int fd);
