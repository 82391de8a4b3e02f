/* listener COMMAND [ARG]...: runs it, and learns of its exit only through a handler of SIGCHLD. */
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t ended;

static void hear(int signal)
{
    (void)signal;
    sem_post(&ended);
}

int main(int argc, char **argv)
{
    sem_init(&ended, 0, 0);
    signal(SIGCHLD, hear);
    if (argc < 2 || (fork() == 0 && execv(argv[1], argv + 1) < 0))
        return 2;
    while (sem_wait(&ended) < 0)
        continue;
    return 0;
}
