/* ranks skips|sleeps|computes: what rank 1 does while the others wait for it in a reduction. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, one = 1, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d is ready\n", rank);
    fflush(stdout);
    if (rank == 1 && strcmp(argv[1], "sleeps") == 0)
        sleep(1000);
    while (rank == 1 && strcmp(argv[1], "computes") == 0)
        continue;
    if (rank != 1)
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD); /* too early */
    MPI_Finalize();
    return 0;
}
