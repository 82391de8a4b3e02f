/* Patterns for text_matches(), used both to read a rank and to judge many. */
#pragma once

#define MPI_LIBRARIES "libmpi.so*|libmpi_*|libmpich*|libmpifort*"

/* Calls that may wait for more than the job's ranks, and "MPI", a call with no name. */
#define MPI_CALLS_TO_OUTSIDE                                                                       \
    "MPI|MPI_Init*|MPI_File_*|MPI_Comm_accept|MPI_Comm_connect|MPI_Comm_spawn*"
