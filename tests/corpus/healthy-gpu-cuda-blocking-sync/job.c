#include <cuda.h>

int main(void)
{
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    cudaLaunchKernel(LOAD_REGISTERS, 12000);
    return cudaDeviceSynchronize();
}
