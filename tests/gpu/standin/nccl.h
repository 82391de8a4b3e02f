/* The stand-in for NCCL. Its operations carry no data. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ncclComm *ncclComm_t;
typedef struct {
    unsigned long long hash;
    int port;
} ncclUniqueId;

int ncclGetUniqueId(ncclUniqueId *id);
int ncclCommInitRank(ncclComm_t *comm, int ranks, const ncclUniqueId *id, int rank);
int ncclCommDestroy(ncclComm_t comm);

/* Each returns at once. Its kernel ends when the other ranks have started the same one. */
int ncclBroadcast(ncclComm_t comm);
int ncclReduce(ncclComm_t comm);
int ncclAllGather(ncclComm_t comm);
int ncclReduceScatter(ncclComm_t comm);
int ncclAllReduce(ncclComm_t comm);
int ncclSend(int peer, ncclComm_t comm);
int ncclRecv(int peer, ncclComm_t comm);

#ifdef __cplusplus
}
#endif
