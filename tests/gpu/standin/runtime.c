/* libcudart: frames with names but no lines, between the user's code and the driver. */
#include "cuda.h"

int cudaSetDeviceFlags(enum schedule schedule)
{
    return cuCtxSetFlags(schedule);
}

int cudaLaunchKernel(enum load load, int ms)
{
    return cuLaunchKernel(&(struct kernel){ .load = load, .ms = ms });
}

int cudaLaunchKernelExC(const struct kernel *kernel)
{
    return cuLaunchKernel(kernel);
}

int cudaLaunchHostFunc(void (*function)(void *), void *argument)
{
    return cuLaunchHostFunc(function, argument);
}

int cudaStreamQuery(void)
{
    return cuStreamQuery();
}

int cudaStreamSynchronize(void)
{
    return cuStreamSynchronize();
}

int cudaDeviceSynchronize(void)
{
    return cuCtxSynchronize_v2();
}
