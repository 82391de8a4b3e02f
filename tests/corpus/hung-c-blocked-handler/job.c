/* The handler would post the semaphore, but its signal is never unblocked. */
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>

static sem_t go;

static void on_signal(int number)
{
    (void)number;
    sem_post(&go);
}

static void await_go(void)
{
    while (sem_wait(&go) != 0)
        continue;
}

int main(void)
{
    sigset_t user;

    sem_init(&go, 0, 0);
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    sigprocmask(SIG_BLOCK, &user, NULL);
    signal(SIGUSR1, on_signal);
    await_go();
    return 0;
}
