#include <omp.h>
#include <stdio.h>

static omp_lock_t lock;

static void exchange(void)
{
    omp_set_lock(&lock);
#pragma omp barrier
    omp_unset_lock(&lock);
}

int main(void)
{
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    exchange();
    puts("done");
}
