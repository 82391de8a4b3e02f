/* Runs a trial in a child, with an alarm as its time limit. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

    if (fork() == 0) {
        alarm(12);
        pthread_mutex_lock(&held);
        pthread_mutex_lock(&held);
    }
    return wait(NULL) < 0;
}
