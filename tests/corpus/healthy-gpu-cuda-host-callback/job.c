#include <cuda.h>
#include <semaphore.h>

static sem_t done;

static void finish(void *semaphore)
{
    sem_post(semaphore);
}

int main(void)
{
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    sem_init(&done, 0, 0);
    cudaLaunchKernel(LOAD_REGISTERS, 12000);
    cudaLaunchHostFunc(finish, &done);
    return sem_wait(&done);
}
