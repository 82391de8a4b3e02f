/* A deadlock of two threads among a pool whose size and order change from run to run. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;
static sem_t no_work;

static void name_thread(void *number)
{
    char name[16];

    snprintf(name, sizeof name, "worker-%d", *(int *)number);
    prctl(PR_SET_NAME, name);
}

static void *debit(void *number)
{
    name_thread(number);
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&journal);
    return number;
}

static void *credit(void *number)
{
    name_thread(number);
    pthread_mutex_lock(&journal);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&accounts);
    return number;
}

static void *idle(void *number)
{
    name_thread(number);
    sem_wait(&no_work);
    return number;
}

int main(int argc, char **argv)
{
    enum {
        MOST = 16
    };
    static int numbers[MOST];
    int seed = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    int size = 2 + seed % (MOST - 2), first = seed / 2 % size, second = (first + 1) % size;
    pthread_t pool[MOST];

    pthread_barrier_init(&both_hold_one, NULL, 2);
    sem_init(&no_work, 0, 0);
    for (int i = 0; i < size; i++) {
        numbers[i] = i;
        pthread_create(&pool[i], NULL,
                       i == first    ? debit
                       : i == second ? credit
                                     : idle,
                       &numbers[i]);
    }
    return pthread_join(pool[seed % 2 ? first : second], NULL);
}
