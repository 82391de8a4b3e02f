/* A child exits with a process-shared mutex held, and the parent then wants it. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int read_totals(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    return pthread_mutex_unlock(lock);
}

int main(void)
{
    pthread_mutex_t *lock = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t shared;

    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(lock, &shared);
    if (fork() == 0)
        _exit(pthread_mutex_lock(lock));
    wait(NULL);
    return read_totals(lock);
}
