#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

static sem_t *map(int file)
{
    return mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

int main(void)
{
    int file = memfd_create("gate", 0);

    if (ftruncate(file, sizeof(sem_t)) < 0)
        return 1;
    if (fork() == 0) {
        sleep(12);
        return sem_post(map(file));
    }

    sem_t *gate = map(file);
    sem_init(gate, 1, 0);
    return sem_wait(gate);
}
