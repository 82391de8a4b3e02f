/* Rank 0 polls with MPI_Iprobe between crumbs of work for 12 s, while rank 1 waits for the result.
 */
#include <mpi.h>

static double integrate(void)
{
    double sum = 0, end = MPI_Wtime() + 12;
    int cancelled = 0;
    for (long term = 1; !cancelled && MPI_Wtime() < end; term++) {
        sum += 1.0 / (double)term;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &cancelled, MPI_STATUS_IGNORE);
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double sum = rank == 0 ? integrate() : 0;
    MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
