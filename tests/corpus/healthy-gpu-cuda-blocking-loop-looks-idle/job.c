#include <cuda.h>

static volatile int steps;

int main(void)
{
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    while (steps++ < 24) {
        cudaLaunchKernel(LOAD_IDLE, 450);
        cudaDeviceSynchronize();
    }
}
