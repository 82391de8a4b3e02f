/*
 * ranks MODE: two MPI ranks that go on until they are killed. Rank 0 prints "ready".
 *   loop       make one short call after another
 *   deadlock   both receive first
 *   debugged   the same, with all their debug registers in use, as under a debugger
 *   transfer   stay in one call, which moves a terabyte
 */
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MEGA = 1 << 20
};

static char block[MEGA];

static void take_debug_registers(void)
{
    static long watched;
    struct perf_event_attr event = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof event,
        .bp_type = HW_BREAKPOINT_W,
        .bp_addr = (unsigned long)&watched,
        .bp_len = sizeof watched,
        .exclude_kernel = 1,
    };

    while (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0)
        continue;
}

static void transfer(int rank)
{
    MPI_Datatype repeated;

    /* With a stride of 0, every block is the same memory. */
    MPI_Type_create_hvector(MEGA, MEGA, 0, MPI_CHAR, &repeated);
    MPI_Type_commit(&repeated);
    if (rank == 0)
        MPI_Send(block, 1, repeated, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(block, 1, repeated, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;

    if (argc != 2)
        errx(2, "usage: ranks MODE");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "debugged") == 0)
        take_debug_registers();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("ready");
    fflush(stdout);

    if (strcmp(argv[1], "loop") == 0) {
        while (MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS)
            continue;
    } else if (strcmp(argv[1], "transfer") == 0) {
        transfer(rank);
    } else {
        MPI_Recv(block, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
