#include <cuda.h>

int main(void)
{
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    for (int step = 0; step < 48; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 250);
        cudaDeviceSynchronize();
    }
    return 0;
}
