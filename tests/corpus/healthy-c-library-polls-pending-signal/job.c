#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

int trigger_arm(sem_t *fired);

int main(void)
{
    FILE *file = fopen("pid", "w");
    sem_t fired;

    fprintf(file, "%d\n", getpid());
    fclose(file);
    sem_init(&fired, 0, 0);
    return trigger_arm(&fired) || sem_wait(&fired);
}
