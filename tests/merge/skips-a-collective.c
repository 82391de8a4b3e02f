/* Rank 3 leaves out a reduction, and waits in the barrier after it for the ranks that are in it. */
#include <mpi.h>

#define ODD_RANK 3

int main(int argc, char **argv)
{
    int rank, one = 1, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != ODD_RANK)
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
