#include <cuda.h>
#include <unistd.h>

static void pace(void *unused)
{
    (void)unused;
    sleep(12);
}

int main(void)
{
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    cudaLaunchHostFunc(pace, NULL);
    return cudaStreamSynchronize();
}
