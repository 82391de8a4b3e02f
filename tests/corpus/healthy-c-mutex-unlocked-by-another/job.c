/* Main uses a mutex as a gate: it locks it twice, and another thread unlocks it after 12 s. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *open_gate(void *arg)
{
    sleep(12);
    pthread_mutex_unlock(&gate);
    return arg;
}

int main(void)
{
    pthread_t opener;

    pthread_mutex_lock(&gate);
    pthread_create(&opener, NULL, open_gate, NULL);
    pthread_mutex_lock(&gate);
    return pthread_join(opener, NULL);
}
