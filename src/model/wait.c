#include "model/wait.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/fields.h"

const struct names wait_kind_names =
    NAMES([WAIT_MUTEX] = "mutex", [WAIT_RWLOCK] = "rwlock", [WAIT_COND] = "cond",
          [WAIT_SEMAPHORE] = "semaphore", [WAIT_JOIN] = "join", [WAIT_BARRIER] = "barrier",
          [WAIT_ONCE] = "once", [WAIT_LIBC_LOCK] = "libc_lock", [WAIT_FUTEX] = "futex",
          [WAIT_CHILD] = "child", [WAIT_PIPE_READ] = "pipe_read", [WAIT_PIPE_WRITE] = "pipe_write",
          [WAIT_FILE_LOCK] = "file_lock", [WAIT_SOCKET] = "socket", [WAIT_POLL] = "poll",
          [WAIT_SLEEP] = "sleep", [WAIT_SIGNAL] = "signal", [WAIT_TTY] = "tty",
          [WAIT_FILESYSTEM] = "filesystem", [WAIT_MPI] = "mpi", [WAIT_COLLECTIVE] = "collective",
          [WAIT_DEVICE] = "device", [WAIT_OTHER] = "other");

const struct names deadline_names =
    NAMES([DEADLINE_APPLICATION] = "application", [DEADLINE_RETRY] = "retry",
          [DEADLINE_GIVE_UP] = "give_up");

const struct names origin_names =
    NAMES([ORIGIN_FORKED_LOCK] = "forked_lock", [ORIGIN_FORKED_TEAM] = "forked_team",
          [ORIGIN_FULL_POOL] = "full_pool");

static const char *const phrases[] = {
    [WAIT_NONE] = "is not waiting",
    [WAIT_MUTEX] = "waits for a mutex",
    [WAIT_RWLOCK] = "waits for a read-write lock",
    [WAIT_COND] = "waits on a condition variable",
    [WAIT_SEMAPHORE] = "waits on a semaphore",
    [WAIT_JOIN] = "waits for a thread to end",
    [WAIT_BARRIER] = "waits at a barrier",
    [WAIT_ONCE] = "waits for a one-time initialiser",
    [WAIT_LIBC_LOCK] = "waits for a lock inside the C library",
    [WAIT_FUTEX] = "waits on a futex",
    [WAIT_CHILD] = "waits for a child",
    [WAIT_PIPE_READ] = "is reading an empty pipe",
    [WAIT_PIPE_WRITE] = "is writing to a full pipe",
    [WAIT_FILE_LOCK] = "waits for a file lock",
    [WAIT_SOCKET] = "waits on a socket",
    [WAIT_POLL] = "waits for descriptors",
    [WAIT_SLEEP] = "sleeps",
    [WAIT_SIGNAL] = "waits for a signal",
    [WAIT_TTY] = "waits for a terminal",
    [WAIT_FILESYSTEM] = "is stuck in a file system",
    [WAIT_MPI] = "waits in MPI",
    [WAIT_COLLECTIVE] = "waits for other ranks",
    [WAIT_DEVICE] = "waits for the GPU",
    [WAIT_OTHER] = "waits in the kernel",
};

struct wait wait_copy(const struct wait *wait)
{
    struct wait copy = *wait;

    type_unshare(&wait_type, &copy);
    return copy;
}

void wait_clear(struct wait *wait)
{
    type_clear(&wait_type, wait);
}

struct holder *wait_add_holder(struct wait *wait, struct holder holder)
{
    VEC_EACH (known, &wait->holders) {
        if (holder_is_same(known, &holder))
            return known;
    }
    return VEC_PUSH(&wait->holders, holder);
}

void wait_widen(struct wait *wait, enum reach reach)
{
    if (wait->reach < reach)
        wait->reach = reach;
    wait->only_peers_are_outside &= reach < REACH_OUTSIDE;
}

bool wait_is_for_lock(const struct wait *wait)
{
    return wait->kind == WAIT_MUTEX || wait->kind == WAIT_RWLOCK || wait->kind == WAIT_ONCE ||
           wait->kind == WAIT_LIBC_LOCK || wait->kind == WAIT_FILE_LOCK;
}

bool wait_has_outside_holder(const struct wait *wait)
{
    VEC_EACH (holder, &wait->holders) {
        if (holder->kind == HOLDER_OUTSIDE || (holder->set && holder->set->has_outsider))
            return true;
    }
    return false;
}

bool wait_leads_outside(const struct wait *wait)
{
    return wait->reach >= REACH_OUTSIDE || wait_has_outside_holder(wait);
}

bool wait_is_for_ranks(const struct wait *wait)
{
    return wait->kind == WAIT_MPI || wait->kind == WAIT_COLLECTIVE;
}

bool wait_is_endless_sleep(const struct wait *wait)
{
    return wait->kind == WAIT_SLEEP && wait->deadline == DEADLINE_NONE;
}

bool wait_opens_fifo(const struct wait *wait)
{
    return text_matches(wait->call, "open|openat") && wait->kind != WAIT_FILESYSTEM;
}

bool wait_is_for_remote_tasks(const struct wait *wait)
{
    return wait->kind == WAIT_CHILD && wait->reach == REACH_OTHER_NODES;
}

const char *wait_phrase(enum wait_kind kind)
{
    return phrases[kind];
}
