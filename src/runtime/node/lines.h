/* From a frame of V8's interpreter to a line of its script. */
#pragma once

#include "runtime/node/v8.h"

/* The sources that have been searched for line ends so far. */
struct v8_lines {
    VEC(struct v8_source) sources;
    size_t searched; /* code units in all */
};

/* The line that the frame at `fp` is running, or 0. */
unsigned v8_lines_find(struct v8_lines *lines, const struct v8 *v8, uint64_t fp, uint64_t script);

/* The line on which the function that has this SharedFunctionInfo starts, or 0. */
unsigned v8_lines_find_start(struct v8_lines *lines, const struct v8 *v8, uint64_t shared,
                             uint64_t script);

void v8_lines_clear(struct v8_lines *lines);
