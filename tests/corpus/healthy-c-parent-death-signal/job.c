/* Holds standard output open for as long as its parent lives. */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
    pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pthread_mutex_lock(&held);
        pthread_mutex_lock(&held);
    }
    close(STDOUT_FILENO);
    return execlp("sleep", "sleep", "12", NULL);
}
