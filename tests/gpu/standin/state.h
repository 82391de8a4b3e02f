/* What the driver tells nvidia-smi: a file for each process with a context, gpu-PID. Only that
 * process maps it, so it is neither I/O nor memory that another process could write. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "cuda.h"

struct state {
    int gpu;
    enum load load;   /* of the latest kernel */
    int64_t until_ms; /* when that ends or ended; INT64_MAX if it waits for a flag */
};

static inline const char *state_folder(void)
{
    const char *folder = getenv("STANDIN_GPU");
    return folder ? folder : "/dev/shm";
}

static inline int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
