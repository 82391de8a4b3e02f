/* Unwinding and naming the frames of Mono's compiled code. */
#pragma once

#include "runtime/assembly/lines.h"
#include "runtime/mono/method.h"

struct mono_frames {
    struct mono_methods methods;
    struct assembly_lines lines;
    void *named; /* a tsearch tree of the frames at the sites met so far */
};

/* From now on, the process's stacks are unwound by Mono's tables too. `frames` must not move. */
void mono_frames_open(struct mono_frames *frames, const struct mono_vm *vm);
void mono_frames_clear(struct mono_frames *frames);

void mono_frames_name(struct mono_frames *frames, struct thread *thread, const struct trace *trace);

/* The class of the object whose finalizer the trace is in, or NULL. The caller owns it. */
char *mono_frames_finalized(struct mono_frames *frames, const struct trace *trace);
