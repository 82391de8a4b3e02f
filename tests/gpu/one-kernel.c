/*
 * one-kernel polls|trains|computes: waits, asleep, for a kernel that polls or trains for an hour;
 * or has a context, and computes on the host.
 */
#include <stdio.h>
#include <string.h>

#include "standin/cuda.h"

#define HOUR_MS 3600000

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";

    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    cudaLaunchKernel(strcmp(what, "trains") == 0 ? LOAD_TRAINING : LOAD_POLLING, HOUR_MS);
    puts("ready");
    fflush(stdout);
    for (volatile unsigned count = 0; strcmp(what, "computes") == 0;)
        count++;
    return cudaDeviceSynchronize();
}
