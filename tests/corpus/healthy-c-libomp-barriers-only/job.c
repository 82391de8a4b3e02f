#include <omp.h>
#include <stdio.h>

/* Nothing on a stack or in a register tells one turn from the next. */
static double end;
static int is_done;

int main(void)
{
    end = omp_get_wtime() + 10;
#pragma omp parallel num_threads(2)
    while (!is_done) {
#pragma omp barrier
#pragma omp single
        is_done = omp_get_wtime() > end;
    }
    puts("done");
}
