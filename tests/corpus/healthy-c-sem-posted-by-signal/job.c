/* Main waits on a private semaphore, which its handler posts when a child sends SIGUSR1 after 12 s.
 */
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t ready;

static void on_ready(int number)
{
    (void)number;
    sem_post(&ready);
}

int main(void)
{
    sem_init(&ready, 0, 0);
    signal(SIGUSR1, on_ready);
    if (fork() == 0) {
        sleep(12);
        return kill(getppid(), SIGUSR1);
    }
    while (sem_wait(&ready) != 0)
        continue;
    return 0;
}
