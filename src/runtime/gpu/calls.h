/* Whether a thread waits for a GPU, or for other ranks to set up, by its native frames. */
#pragma once

#include "runtime/gpu/vendor.h"
#include "runtime/runtime.h"

/* Declares the wait, if so. `counts` marks what the process's communicators have launched. */
void calls_read_wait(const struct inspection *inspection, const struct vendor *vendor,
                     uint64_t counts, struct thread *thread, const struct trace *trace);
