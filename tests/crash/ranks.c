/* Each rank sends to the next. Rank 2 receives into memory that is not there. */
#include <mpi.h>

static void receive(int *buffer)
{
    MPI_Recv(buffer, 8, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, 0); /* line: receive */
}

int main(int argc, char **argv)
{
    int rank, size, message[8] = { 0 };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Send(message, 8, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    receive(rank == 2 ? (int *)8 : message);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
