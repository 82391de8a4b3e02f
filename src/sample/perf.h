/* Capturing a running thread from a timer interrupt, which it cannot notice. */
#pragma once

#include "sample/capture.h"

/* False if the kernel does not allow it, or the thread did not run soon enough. */
bool perf_capture(pid_t tid, struct capture *capture);
