/* The ranks do nothing but pass one unchanging message to and fro for 12 s. */
#include <mpi.h>

static int rally(int rank, int more)
{
    if (rank == 0)
        MPI_Send(&more, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&more, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&more, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return more;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double end = MPI_Wtime() + 12;
    while (rally(rank, MPI_Wtime() < end))
        continue;
    MPI_Finalize();
    return 0;
}
