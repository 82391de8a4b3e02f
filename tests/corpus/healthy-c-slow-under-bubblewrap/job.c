#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static void *post(void *unused)
{
    pthread_mutex_lock(&ledger);
    sleep(12);
    pthread_mutex_unlock(&ledger);
    return unused;
}

int main(void)
{
    pthread_t poster;

    pthread_create(&poster, NULL, post, NULL);
    pthread_join(poster, NULL);
    return 0;
}
