#include <semaphore.h>
#include <sys/sem.h>
#include <unistd.h>

int main(void)
{
    int set = semget(IPC_PRIVATE, 1, 0600);
    struct sembuf take = { .sem_op = -1, .sem_flg = SEM_UNDO };

    semctl(set, 0, SETVAL, 1);
    if (fork() == 0) {
        semop(set, &take, 1);
        execlp("sleep", "sleep", "12", NULL);
    }
    while (semctl(set, 0, GETVAL) > 0)
        usleep(10000);
    return semop(set, &take, 1);
}
