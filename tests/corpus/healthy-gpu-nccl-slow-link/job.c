#include <cuda.h>
#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

static int near, far;
static unsigned chunks;

static void *ncclProxyProgress(void *unused)
{
    static char chunk[4096];

    for (;;) {
        send(near, chunk, sizeof chunk, 0);
        recv(far, chunk, sizeof chunk, MSG_WAITALL);
        __atomic_add_fetch(&chunks, 1, __ATOMIC_SEQ_CST);
        usleep(50000);
    }
    return unused;
}

int main(void)
{
    struct sockaddr_in address = { AF_INET, htons(29500), { htonl(INADDR_LOOPBACK) } };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    pthread_t proxy;

    near = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
        connect(near, (void *)&address, sizeof address))
        return 1;
    far = accept(listener, NULL, NULL);
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    pthread_create(&proxy, NULL, ncclProxyProgress, NULL);
    cudaLaunchKernelExC(&(struct kernel){ LOAD_NCCL, .flag = &chunks, .target = 240 });
    return cudaStreamSynchronize();
}
