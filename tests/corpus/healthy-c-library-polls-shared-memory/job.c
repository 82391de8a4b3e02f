#include <semaphore.h>

int camera_open(sem_t *arrived);

int main(void)
{
    sem_t arrived;

    sem_init(&arrived, 0, 0);
    return camera_open(&arrived) || sem_wait(&arrived);
}
