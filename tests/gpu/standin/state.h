/* What the driver tells nvidia-smi: a file for each process with a context. It is mapped, so that
 * it is no I/O, and named like the shared memory that real jobs have. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "cuda.h"

#define STATE_FOLDER "/dev/shm"
#define STATE_PREFIX "nccl-gpu-" /* and the pid */

struct state {
    int gpu;
    enum load load;   /* of the latest kernel */
    int64_t until_ms; /* when that ends or ended; INT64_MAX if it waits for a flag */
};

static inline int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
