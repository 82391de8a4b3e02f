/* Sleeps in an inlined call, in an OpenMP region, in a block. */
#include <stdio.h>
#include <unistd.h>

static volatile int sink;

__attribute__((always_inline)) static inline void own_inner(void)
{
    pause(); /* inner */
    sink++;
}

__attribute__((noinline)) void own_loop(int count);

void own_loop(int count)
{
    for (int i = 0; i < count; i++) { /* loop */
        int share = i * 3;

#pragma omp parallel num_threads(1)
        {
            sink = share;
            own_inner(); /* region */
            sink++;
        }
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    puts("ready");
    fflush(stdout);
    own_loop(argc);
    return 0;
}
