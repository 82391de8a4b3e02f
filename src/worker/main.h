/* Where a worker begins. */
#pragma once

#include "worker/link.h"

/* For main() to call when its only argument is an argv[0] of WORKER_NAME. `sample` is WORK_SAMPLE.
 */
_Noreturn void worker_main(void (*sample)(struct wire *in, struct wire *out));
