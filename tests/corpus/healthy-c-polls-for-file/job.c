/* Main joins a thread that polls for a file, which a detached process writes after 12 s. */
#include <pthread.h>
#include <unistd.h>

static void *await_input(void *arg)
{
    while (access("input", F_OK) != 0)
        usleep(200000);
    return arg;
}

int main(void)
{
    pthread_t poller;

    if (fork() == 0) {
        if (fork() == 0)
            execlp("sh", "sh", "-c", "sleep 12; touch input", NULL);
        _exit(0);
    }
    pthread_create(&poller, NULL, await_input, NULL);
    return pthread_join(poller, NULL);
}
