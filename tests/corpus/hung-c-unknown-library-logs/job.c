#include <semaphore.h>

int counters_start(void);

int main(void)
{
    sem_t arrived;

    sem_init(&arrived, 0, 0);
    return counters_start() || sem_wait(&arrived);
}
