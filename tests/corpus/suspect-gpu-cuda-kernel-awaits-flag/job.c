#include <cuda.h>

static unsigned flag;

int main(void)
{
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    cudaLaunchKernelExC(&(struct kernel){ .load = LOAD_POLLING, .flag = &flag, .target = 1 });
    cudaDeviceSynchronize();
    return 0;
}
