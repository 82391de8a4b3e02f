/* Libraries hook MPI_Finalize with an attribute's callback. This one takes 12 s. */
#include <mpi.h>
#include <unistd.h>

static int flush_output(MPI_Comm world, int key, void *value, void *extra)
{
    (void)world, (void)key, (void)value, (void)extra;
    sleep(12);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int key;

    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, flush_output, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Finalize();
    return 0;
}
