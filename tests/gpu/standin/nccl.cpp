/* libnccl.so.2, with the names of NCCL 2.28's functions and members. Ranks with an NCCL_HOSTID
 * count as being on different nodes, so a thread spins on sockets for them. Otherwise their
 * kernels meet in shared memory, as over NVLink, and that thread sleeps. */
#include "nccl.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "cuda.h"

enum {
    MAX_RANKS = 16,
    MAX_PENDING = 2048,
    RAS_CLIENT_PORT = 28028,
    NCCL_NUM_FUNCTIONS = 5
};
enum ncclFunc_t {
    ncclFuncBroadcast,
    ncclFuncReduce,
    ncclFuncAllGather,
    ncclFuncReduceScatter,
    ncclFuncAllReduce,
    ncclFuncSend,
    ncclFuncRecv,
};
static const uint64_t NCCL_MAGIC = 0x0280028002800280;

struct ncclSocket {
    int fd;
};

struct ncclProxyArgs {
    ncclFunc_t func;
    int peer;
};

struct ncclProxyState {
    ncclComm *comm;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    ncclProxyArgs ops[MAX_PENDING];
    unsigned posted, started, done;
    ncclSocket peers[MAX_RANKS];
};

/* How many kernels have started. */
struct ncclShm {
    unsigned collectives[NCCL_NUM_FUNCTIONS];
    unsigned sends[MAX_RANKS][MAX_RANKS];
};

struct ncclComm {
    uint64_t startMagic;
    char channels[1 << 20];
    uint64_t magic;
    uint64_t commHash;
    int rank;
    int nRanks;
    int cudaDev;
    int nvmlDev;
    int nNodes;
    int localRank;
    int localRanks;
    uint64_t opCount;
    uint64_t collOpCount;
    uint32_t destroyFlag;
    ncclProxyState *proxyState;
    ncclShm *shm;
    unsigned received[MAX_RANKS];
    bool finalizeCalled;
    uint64_t seqNumber[NCCL_NUM_FUNCTIONS];
    uint64_t endMagic;
};

struct extInfo {
    int rank, nranks, port, rasPort;
};

#pragma GCC visibility push(hidden)

ncclComm **ncclComms;
int nNcclComms;

static int rasListener = -1, rasNext = -1;

static void startThread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        errx(1, "cannot start a thread");
}

static sockaddr_in loopback(int port)
{
    return { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} };
}

static int listenOn(int port, int flags)
{
    sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), yes = 1;
    if (port != 0)
        setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &yes, sizeof(yes));
    if (bind(fd, (sockaddr *)&address, sizeof(address)) != 0 || listen(fd, 128) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int portOf(int fd)
{
    sockaddr_in address;
    socklen_t length = sizeof(address);
    if (getsockname(fd, (sockaddr *)&address, &length) != 0)
        err(1, "getsockname");
    return ntohs(address.sin_port);
}

static int connectTo(int port)
{
    sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (sockaddr *)&address, sizeof(address)) != 0)
        err(1, "connect");
    return fd;
}

static void socketProgressState(ncclSocket *sock, int listener)
{
    sock->fd = accept(listener, NULL, NULL);
}

/* It spins if the listener does not block. */
void ncclSocketAccept(ncclSocket *sock, ncclSocket *listener)
{
    do
        socketProgressState(sock, listener->fd);
    while (sock->fd < 0);
}

void *rasThreadMain(void *)
{
    int wake[2];
    if (pipe2(wake, O_CLOEXEC) != 0)
        err(1, "pipe");
    pollfd waits[4 + MAX_RANKS] = { { wake[0], POLLIN, 0 },
                                    { rasListener, POLLIN, 0 },
                                    { listenOn(RAS_CLIENT_PORT, 0), POLLIN, 0 },
                                    { rasNext, POLLIN, 0 } };
    int count = 4;
    for (time_t sent = 0;;) {
        poll(waits, count, 1000);
        if (waits[2].revents)
            errx(1, "the RAS port was asked, which has crashed real jobs");
        bool isDue = time(NULL) != sent;
        sent = time(NULL);
        for (pollfd *peer = &waits[3]; peer < &waits[count]; peer++) {
            char keepAlive[64] = {};
            if (peer->revents && recv(peer->fd, keepAlive, sizeof(keepAlive), 0) <= 0) {
                close(peer->fd);
                peer->fd = -1;
            } else if (isDue && peer->fd >= 0) {
                send(peer->fd, keepAlive, sizeof(keepAlive), MSG_NOSIGNAL);
            }
        }
        if (waits[1].revents && count < 4 + MAX_RANKS)
            waits[count++] = { accept(rasListener, NULL, NULL), POLLIN, 0 };
    }
}

void *ncclProxyService(void *)
{
    int listener = listenOn(0, 0);
    connectTo(portOf(listener));
    pollfd waits[] = { { accept(listener, NULL, NULL), POLLIN, 0 }, { listener, POLLIN, 0 } };
    for (;;)
        poll(waits, 2, 500);
}

void *ncclProxyServiceUDS(void *argument)
{
    const ncclComm *comm = (ncclComm *)argument;
    sockaddr_un address = { AF_UNIX, {} };
    int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
                          "tmp/nccl-socket-%d-%jx", comm->rank, (uintmax_t)comm->commHash);
    pollfd wait = { socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), POLLIN, 0 };
    if (bind(wait.fd, (sockaddr *)&address, offsetof(sockaddr_un, sun_path) + 1 + length) != 0)
        err(1, "bind");
    for (;;)
        poll(&wait, 1, 500);
}

/* Whether the peer has started this kind of operation. Another kind stalls both for ever. */
bool ncclSocketProgress(ncclSocket *sock, ncclFunc_t func)
{
    char theirs;
    return recv(sock->fd, &theirs, 1, MSG_DONTWAIT) == 1 && theirs == func;
}

static void recvProxyProgress(ncclProxyState *state, ncclProxyArgs *op)
{
    bool isCollective = op->func < ncclFuncSend;
    char mine = op->func;
    for (int peer = 0; peer < state->comm->nRanks; peer++)
        if (isCollective ? peer != state->comm->rank : peer == op->peer && mine == ncclFuncSend)
            send(state->peers[peer].fd, &mine, 1, MSG_NOSIGNAL);
    for (int peer = 0; peer < state->comm->nRanks; peer++)
        if (isCollective ? peer != state->comm->rank : peer == op->peer && mine == ncclFuncRecv)
            while (!ncclSocketProgress(&state->peers[peer], isCollective ? op->func : ncclFuncSend))
                sched_yield();
}

static void ncclProxyGetPostedOps(ncclProxyState *state)
{
    pthread_mutex_lock(&state->mutex);
    while (state->done == state->posted)
        pthread_cond_wait(&state->cond, &state->mutex);
    pthread_mutex_unlock(&state->mutex);
}

void *ncclProxyProgress(void *argument)
{
    ncclProxyState *state = (ncclProxyState *)argument;
    for (;;) {
        ncclProxyGetPostedOps(state);
        while (__atomic_load_n(&state->started, __ATOMIC_SEQ_CST) == state->done)
            sched_yield();
        recvProxyProgress(state, &state->ops[state->done % MAX_PENDING]);
        __atomic_add_fetch(&state->done, 1, __ATOMIC_SEQ_CST);
    }
}

/* Once every rank has called in, it tells each where the others are. */
static void *bootstrapRoot(void *argument)
{
    ncclSocket listener = { (int)(intptr_t)argument }, sock;
    extInfo all[MAX_RANKS] = {}, info;
    int count = 0;
    do {
        ncclSocketAccept(&sock, &listener);
        if (recv(sock.fd, &info, sizeof(info), MSG_WAITALL) != sizeof(info))
            err(1, "recv");
        close(sock.fd);
        all[info.rank] = info;
    } while (++count < info.nranks);
    for (int rank = 0; rank < count; rank++) {
        int fd = connectTo(all[rank].port);
        send(fd, all, sizeof(all), 0);
        close(fd);
    }
    close(listener.fd);
    return NULL;
}

/* The root tells the ranks in order, and each calls only lower ones. So the root's call is first.
 */
void bootstrapInit(const ncclUniqueId *id, ncclComm *comm)
{
    bool isFirst = rasListener < 0;
    if (isFirst)
        rasListener = listenOn(0, 0);
    ncclSocket listener = { listenOn(0, SOCK_NONBLOCK) }, sock = { connectTo(id->port) };
    extInfo all[MAX_RANKS],
        info = { comm->rank, comm->nRanks, portOf(listener.fd), portOf(rasListener) };
    send(sock.fd, &info, sizeof(info), 0);
    close(sock.fd);
    ncclSocketAccept(&sock, &listener);
    recv(sock.fd, all, sizeof(all), MSG_WAITALL);
    close(sock.fd);
    for (int peer = 0; peer < comm->nRanks; peer++) {
        if (peer < comm->rank) {
            comm->proxyState->peers[peer].fd = connectTo(all[peer].port);
            send(comm->proxyState->peers[peer].fd, &comm->rank, sizeof(comm->rank), 0);
        } else if (peer > comm->rank) {
            int caller;
            ncclSocketAccept(&sock, &listener);
            recv(sock.fd, &caller, sizeof(caller), MSG_WAITALL);
            comm->proxyState->peers[caller] = sock;
        }
    }
    close(listener.fd);
    if (isFirst) {
        rasNext = comm->rank > 0 ? connectTo(all[comm->rank - 1].rasPort) : -1;
        startThread(rasThreadMain, NULL);
    }
}

static void shmName(const ncclUniqueId *id, char (&name)[32])
{
    snprintf(name, sizeof(name), "/nccl-%llx", id->hash);
}

static ncclShm *ncclShmOpen(const char *name)
{
    int fd = shm_open(name, O_RDWR | O_CREAT, 0600);
    void *shm = mmap(NULL, sizeof(ncclShm), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shm == MAP_FAILED || ftruncate(fd, sizeof(ncclShm)) != 0)
        err(1, "%s", name);
    close(fd);
    return (ncclShm *)shm;
}

static ncclComm *ncclCommInitRankFunc(int ranks, const ncclUniqueId *id, int rank)
{
    ncclComm *comm = (ncclComm *)calloc(1, sizeof(*comm));
    comm->startMagic = comm->endMagic = NCCL_MAGIC;
    comm->magic = comm->commHash = id->hash;
    comm->rank = rank;
    comm->nRanks = ranks;
    comm->proxyState = (ncclProxyState *)calloc(1, sizeof(ncclProxyState));
    comm->proxyState->comm = comm;

    char name[32];
    shmName(id, name);
    comm->shm = getenv("NCCL_HOSTID") ? NULL : ncclShmOpen(name);
    comm->nNodes = comm->shm ? 1 : ranks;
    comm->localRanks = comm->shm ? ranks : 1;
    comm->localRank = comm->shm ? rank : 0;
    bootstrapInit(id, comm);
    shm_unlink(name);

    /* The table grows in steps, so some of it is null. */
    static ncclComm *table[32];
    int slot = 0;
    while (table[slot])
        slot++;
    table[slot] = comm;
    ncclComms = table;
    nNcclComms = sizeof(table) / sizeof(*table);

    startThread(ncclProxyService, comm);
    startThread(ncclProxyServiceUDS, comm);
    startThread(ncclProxyProgress, comm->proxyState);
    return comm;
}

static int ncclEnqueueCheck(ncclComm *comm, ncclFunc_t func, int peer)
{
    kernel kernel = { LOAD_NCCL, 0, NULL, 0, NULL };
    comm->opCount++;
    if (func < ncclFuncSend) {
        comm->collOpCount++;
        comm->seqNumber[func]++;
    }
    if (!comm->shm) {
        ncclProxyState *state = comm->proxyState;
        pthread_mutex_lock(&state->mutex);
        state->ops[state->posted++ % MAX_PENDING] = { func, peer };
        kernel = { LOAD_NCCL, 0, &state->done, state->posted, &state->started };
        pthread_cond_signal(&state->cond);
        pthread_mutex_unlock(&state->mutex);
    } else if (func == ncclFuncSend) {
        kernel.arrivals = &comm->shm->sends[comm->rank][peer];
    } else if (func == ncclFuncRecv) {
        kernel.flag = &comm->shm->sends[peer][comm->rank];
        kernel.target = ++comm->received[peer];
    } else {
        kernel.flag = kernel.arrivals = &comm->shm->collectives[func];
        kernel.target = comm->seqNumber[func] * comm->nRanks;
    }
    return cuLaunchKernel(&kernel);
}

#pragma GCC visibility pop

int ncclGetUniqueId(ncclUniqueId *id)
{
    int listener = listenOn(0, 0);
    if (getrandom(&id->hash, sizeof(id->hash), 0) < 0)
        err(1, "getrandom");
    id->port = portOf(listener);
    startThread(bootstrapRoot, (void *)(intptr_t)listener);
    return 0;
}

int ncclCommInitRank(ncclComm_t *comm, int ranks, const ncclUniqueId *id, int rank)
{
    if (ranks > MAX_RANKS)
        errx(1, "the stand-in takes at most %d ranks", MAX_RANKS);
    cuStreamQuery();
    *comm = ncclCommInitRankFunc(ranks, id, rank);
    return 0;
}

int ncclCommDestroy(ncclComm_t comm)
{
    comm->destroyFlag = 1;
    cuStreamSynchronize();
    for (int slot = 0; slot < nNcclComms; slot++)
        if (ncclComms[slot] == comm)
            ncclComms[slot] = NULL;
    return 0;
}

int ncclBroadcast(ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncBroadcast, -1);
}

int ncclReduce(ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncReduce, -1);
}

int ncclAllGather(ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncAllGather, -1);
}

int ncclReduceScatter(ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncReduceScatter, -1);
}

int ncclAllReduce(ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncAllReduce, -1);
}

int ncclSend(int peer, ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncSend, peer);
}

int ncclRecv(int peer, ncclComm_t comm)
{
    return ncclEnqueueCheck(comm, ncclFuncRecv, peer);
}
