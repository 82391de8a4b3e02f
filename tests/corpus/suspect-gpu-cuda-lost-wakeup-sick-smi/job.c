#include <cuda.h>
#include <semaphore.h>

static sem_t done;

int main(void)
{
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    sem_init(&done, 0, 0);
    sem_wait(&done);
    return 0;
}
