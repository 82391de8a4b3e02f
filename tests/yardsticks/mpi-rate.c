/* mpi-rate SECONDS: makes MPI_Allreduce calls for so long, and prints how many in each second. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    long rounds = 0;
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    for (int done = 0; !done; rounds++) {
        done = MPI_Wtime() - start >= seconds;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%.0f\n", (double)rounds / (MPI_Wtime() - start));
    return MPI_Finalize();
}
