/* The parent waits for a System V semaphore that its child gives after 12 s. */
#include <sys/sem.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    int set = semget(IPC_PRIVATE, 1, 0600);
    struct sembuf take = { .sem_op = -1 }, give = { .sem_op = 1 };

    if (fork() == 0) {
        sleep(12);
        return semop(set, &give, 1);
    }
    int status = semop(set, &take, 1);
    wait(NULL);
    semctl(set, 0, IPC_RMID);
    return status;
}
