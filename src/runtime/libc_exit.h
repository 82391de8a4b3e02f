/* C's exit(), and the buffers that it has yet to flush. These are hooks of the native runtime. */
#pragma once

#include "runtime/unwritten.h"

#define LIBC_EXITS "exit|__GI_exit|quick_exit|__run_exit_handlers"

int libc_exit_status(const struct inspection *inspection, const struct thread *thread,
                     const struct trace *trace);
void libc_exit_read_buffers(const struct inspection *inspection, struct unwritten *unwritten);
