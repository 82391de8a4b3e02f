/* Both ranks send first, and the messages are too large to be buffered. */
#include <mpi.h>

#define CELLS 1000000

static void exchange_halo(int peer)
{
    static double in[CELLS], out[CELLS];
    MPI_Send(out, CELLS, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    MPI_Recv(in, CELLS, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange_halo(1 - rank);
    MPI_Finalize();
    return 0;
}
