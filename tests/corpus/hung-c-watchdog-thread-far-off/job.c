#include <pthread.h>
#include <stdlib.h>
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

static void *guard(void *arg)
{
    sleep(24 * 60 * 60);
    exit(0);
    return arg;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, guard, NULL);
    deadlock();
    return 1;
}
