#include <cuda.h>
#include <pthread.h>

static pthread_mutex_t totals = PTHREAD_MUTEX_INITIALIZER;

static void add_up(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
}

int main(void)
{
    for (int step = 0; step < 5; step++) {
        cudaLaunchKernel(LOAD_REGISTERS, 20);
        cudaDeviceSynchronize();
    }
    pthread_mutex_lock(&totals);
    cudaLaunchHostFunc(add_up, &totals);
    cudaStreamSynchronize();
    return 0;
}
