#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void *take_backwards(void *arg)
{
    pthread_mutex_lock(&second);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&first);
    return arg;
}

static void deadlock(void)
{
    pthread_t other;

    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&other, NULL, take_backwards, NULL);
    pthread_mutex_lock(&first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&second);
}

int main(void)
{
    if (fork() == 0)
        execlp("sleep", "sleep", "1000", NULL);
    deadlock();
    return 1;
}
