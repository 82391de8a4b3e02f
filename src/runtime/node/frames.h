/* JavaScript's frames. They lie on the native stack, which the unwinder has followed already. */
#pragma once

#include "runtime/node/lines.h"

struct v8_frames {
    struct v8 v8;
    struct v8_lines lines;
};

/* Names those of the thread's frames that run a function of some script. */
void v8_frames_name(struct v8_frames *reader, const struct inspection *inspection,
                    struct thread *thread, const struct trace *trace);

/* Where a function starts. All zeroes if the value is none, or has no script. */
struct frame v8_frames_describe(struct v8_frames *reader, const struct inspection *inspection,
                                uint64_t function);

/* The caller owns it; or NULL. */
char *v8_function_name(const struct v8 *v8, uint64_t function);
