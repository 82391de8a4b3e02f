/*
 * Every lock of every libc ends in the same system call, and the function that made it usually has
 * no name. But each leaves its own pattern in the call's arguments and in the memory around the
 * futex word. An owner is accepted only where the whole structure fits.
 */
#include <inttypes.h>
#include <linux/futex.h>
#include <string.h>

#include "base/text.h"
#include "sample/arch.h"
#include "wait/shared.h"
#include "wait/waiter.h"

#define PID_LIMIT (1U << 22)
#define LOCK_PI2 13 /* newer than some systems' headers */

struct futex {
    const struct waiter *waiter;
    uint64_t address;
    unsigned command;
    bool is_private, is_timed;
    bool is_generic; /* it came through syscall(), which libc's own locks never do */
    uint32_t value;  /* what the thread expects the word to hold */
};

struct object {
    enum wait_kind kind; /* WAIT_NONE: not recognised */
    uint64_t address;
    uint32_t owner; /* a tid of the process's own namespace, or 0 */
};

static const struct object unrecognised;

static uint32_t u32_at(const struct futex *futex, int64_t offset)
{
    return memory_u32(futex->waiter->target->memory, futex->address + (uint64_t)offset);
}

static uint64_t u64_at(const struct futex *futex, int64_t offset)
{
    return memory_u64(futex->waiter->target->memory, futex->address + (uint64_t)offset);
}

static struct object found(const struct futex *futex, enum wait_kind kind, int64_t offset,
                           uint32_t owner)
{
    return (struct object){ kind, futex->address + (uint64_t)offset,
                            owner < PID_LIMIT ? owner : 0 };
}

/* In both libcs a pthread_t holds a pointer into itself. */
static bool is_glibc_thread(const struct futex *futex, uint64_t address)
{
    return address && memory_u64(futex->waiter->target->memory, address + ARCH_GLIBC_SELF_OFFSET) ==
                          address + ARCH_GLIBC_SELF_TARGET;
}

static bool is_musl_thread(const struct futex *futex, uint64_t address)
{
    return address && memory_u64(futex->waiter->target->memory, address) == address;
}

/* The kernel itself defines the word of these: the owner's tid, and flags. */
static struct object priority_inheritance(const struct futex *futex)
{
    if (futex->command == FUTEX_WAIT_REQUEUE_PI)
        return found(futex, WAIT_COND, 0, 0);
    if (futex->command == FUTEX_LOCK_PI || futex->command == LOCK_PI2)
        return found(futex, WAIT_MUTEX, 0, u32_at(futex, 0) & FUTEX_TID_MASK);
    return unrecognised;
}

/* Up to glibc 2.42 a join waits on the thread's id. */
static struct object glibc_join(const struct futex *futex)
{
    if (futex->is_private || !is_glibc_thread(futex, futex->address - ARCH_GLIBC_TID_OFFSET))
        return unrecognised;
    return found(futex, WAIT_JOIN, -ARCH_GLIBC_TID_OFFSET, futex->value);
}

/* Since 2.43 it waits on the thread's state, which is one of four. */
static struct object glibc_join_state(const struct futex *futex)
{
    if (futex->is_private || futex->command != FUTEX_WAIT_BITSET || futex->value - 1 >= 3 ||
        !is_glibc_thread(futex, futex->address - ARCH_GLIBC_JOIN_STATE_OFFSET))
        return unrecognised;
    return found(futex, WAIT_JOIN, -ARCH_GLIBC_JOIN_STATE_OFFSET,
                 u32_at(futex, ARCH_GLIBC_TID_OFFSET - ARCH_GLIBC_JOIN_STATE_OFFSET));
}

/* pthread_mutex_t: lock, count, owner, users, kind, spins, and a list that only robust ones use. */
static struct object glibc_mutex(const struct futex *futex)
{
    enum {
        ROBUST = 16,
        KIND_BITS = 3 | ROBUST | 128 | 256 | 512
    };
    uint32_t word = u32_at(futex, 0), owner = u32_at(futex, 8), kind = u32_at(futex, 16);
    bool fits = kind & ROBUST ? word == (FUTEX_WAITERS | owner)
                              : word == 2 && futex->value == 2 && u64_at(futex, 24) == 0 &&
                                    (futex->command == FUTEX_WAIT || futex->is_timed);

    if (!fits || (kind & ~(uint32_t)KIND_BITS) || owner == 0 || owner >= PID_LIMIT ||
        u32_at(futex, 12) - 1 >= PID_LIMIT)
        return unrecognised;
    return found(futex, WAIT_MUTEX, 0, owner);
}

/* A stdio stream's lock: word, count, and the owner's pthread_t. */
static struct object glibc_stream(const struct futex *futex)
{
    uint64_t owner = u64_at(futex, 8);

    if (futex->command != FUTEX_WAIT || futex->value != 2 || !is_glibc_thread(futex, owner))
        return unrecognised;
    return found(futex, WAIT_LIBC_LOCK, 0,
                 memory_u32(futex->waiter->target->memory, owner + ARCH_GLIBC_TID_OFFSET));
}

/* pthread_rwlock_t: readers, writers, the phase's futex, the writers' futex, padding, writer. */
static struct object glibc_rwlock(const struct futex *futex)
{
    enum {
        WRITE_PHASE = 1,
        WRITE_LOCKED = 2,
        ONE_READER = 8
    };
    bool behind_writer = futex->address % 8 != 0;
    int64_t lock = behind_writer ? -12 : -8;
    uint32_t readers = u32_at(futex, lock), phase = u32_at(futex, lock + 8);
    bool fits = behind_writer ? futex->value == 3 && (readers & WRITE_LOCKED)
                              : (futex->value | 1) == 3 && readers >= ONE_READER;

    if (futex->command != FUTEX_WAIT_BITSET || !fits || phase > 3 || readers >= PID_LIMIT ||
        (phase & WRITE_PHASE) != (readers & WRITE_PHASE) || u64_at(futex, lock + 16) != 0 ||
        u32_at(futex, lock + 28) != !futex->is_private)
        return unrecognised;
    return found(futex, WAIT_RWLOCK, lock, readers & WRITE_PHASE ? u32_at(futex, lock + 24) : 0);
}

/*
 * The same up to glibc 2.24: a lock, the readers, a futex for readers and one for writers, how many
 * wait on each, the writer, and whether it is shared.
 */
static struct object glibc_old_rwlock(const struct futex *futex)
{
    bool is_writer = futex->address % 8 != 0;
    int64_t lock = is_writer ? -12 : -8;
    uint32_t readers = u32_at(futex, lock + 4), writer = u32_at(futex, lock + 24);
    uint32_t waiting = u32_at(futex, 8), shared = u32_at(futex, lock + 28);

    if ((futex->command != FUTEX_WAIT && !futex->is_timed) || u32_at(futex, lock) != 0 ||
        u32_at(futex, 0) != futex->value || waiting - 1 >= PID_LIMIT || !readers == !writer ||
        (readers | writer) >= PID_LIMIT ||
        (shared & 0xff) != (futex->is_private ? 0 : FUTEX_PRIVATE_FLAG) ||
        u64_at(futex, lock + 40) != 0 || u32_at(futex, lock + 48) > 1)
        return unrecognised;
    return found(futex, WAIT_RWLOCK, lock, writer);
}

/* pthread_cond_t: two sequence counters; later the waiters, and a futex for each of two groups. */
static struct object glibc_cond(const struct futex *futex)
{
    static const int64_t first_futex[] = { 40 /* up to 2.40 */, 32 };
    int64_t group = (int64_t)(futex->address % 8);
    uint32_t references = u32_at(futex, -group - 4), waiters = references >> 3;

    if (futex->command != FUTEX_WAIT_BITSET || waiters - 1 >= PID_LIMIT ||
        (references & 1) != !futex->is_private)
        return unrecognised;
    ARRAY_EACH (offset, first_futex) {
        int64_t cond = -group - *offset;
        uint64_t arrived = u64_at(futex, cond), served = u64_at(futex, cond + 8);

        if (arrived >> 1 >= waiters && arrived > served && arrived - served < PID_LIMIT)
            return found(futex, WAIT_COND, cond, 0);
    }
    return unrecognised;
}

/* sem_t: value, waiters, and the flag that makes its futex shared. */
static struct object glibc_semaphore(const struct futex *futex)
{
    if (futex->command != FUTEX_WAIT_BITSET || futex->value != 0 || futex->address % 8 != 0 ||
        u32_at(futex, 4) - 1 >= PID_LIMIT ||
        u32_at(futex, 8) != (futex->is_private ? 0 : FUTEX_PRIVATE_FLAG))
        return unrecognised;
    return found(futex, WAIT_SEMAPHORE, 0, 0);
}

/* pthread_barrier_t: arrivals, the current round's first arrival, and the number needed. */
static struct object glibc_barrier(const struct futex *futex)
{
    uint32_t present = u32_at(futex, -4) - futex->value, needed = u32_at(futex, 4);

    if (futex->command != FUTEX_WAIT || futex->address % 8 != 4 || present == 0 ||
        present >= needed || needed >= PID_LIMIT || futex->value % needed != 0 ||
        u32_at(futex, 8) != (futex->is_private ? 0 : FUTEX_PRIVATE_FLAG))
        return unrecognised;
    return found(futex, WAIT_BARRIER, -4, 0);
}

/* musl marks contention with the word's top bit. Only a mutex with a type records its owner. */
static struct object musl_lock(const struct futex *futex)
{
    enum {
        PLAIN_HELD = 16,
        TYPES = 15,
        SHARED = 128
    };
    uint32_t type = u32_at(futex, -4), holder = futex->value & ~(uint32_t)FUTEX_WAITERS;

    if (futex->command != FUTEX_WAIT || !(futex->value & FUTEX_WAITERS) || u32_at(futex, 4) == 0)
        return unrecognised;
    if (futex->address % 8 == 4 && (type & ~(uint32_t)(TYPES | SHARED)) == 0 &&
        holder < PID_LIMIT && (type & TYPES || holder == PLAIN_HELD))
        return found(futex, WAIT_MUTEX, -4, type & TYPES ? holder : 0);
    if (u32_at(futex, 8) == (futex->is_private ? SHARED : 0) &&
        (holder == 0 || holder == INT32_MAX))
        return found(futex, WAIT_SEMAPHORE, 0, 0);
    return found(futex, WAIT_RWLOCK, 0, 0);
}

static struct object musl_join(const struct futex *futex)
{
    /* Other things point to themselves too, such as an empty list. */
    if (futex->command != FUTEX_WAIT ||
        !is_musl_thread(futex, futex->address - ARCH_MUSL_JOIN_OFFSET) ||
        !is_musl_thread(futex, u64_at(futex, ARCH_MUSL_NEXT_OFFSET - ARCH_MUSL_JOIN_OFFSET)))
        return unrecognised;
    return found(futex, WAIT_JOIN, -ARCH_MUSL_JOIN_OFFSET,
                 u32_at(futex, ARCH_MUSL_TID_OFFSET - ARCH_MUSL_JOIN_OFFSET));
}

/* musl's FILE: the owner's tid and a flag, followed by the character that flushes a line. */
static struct object musl_stream(const struct futex *futex)
{
    enum {
        CONTENDED = 0x40000000
    };
    uint32_t owner = futex->value - CONTENDED, line_end = u32_at(futex, 4);

    if (futex->command != FUTEX_WAIT || futex->is_timed || futex->address % 8 != 4 ||
        owner - 1 >= PID_LIMIT || (line_end != '\n' && line_end != UINT32_MAX))
        return unrecognised;
    return found(futex, WAIT_LIBC_LOCK, 0, owner);
}

/* musl's condition waiter sleeps on a node in its own frame. */
static struct object musl_cond(const struct futex *futex)
{
    enum {
        FRAMES = 512
    };

    if (futex->command != FUTEX_WAIT || futex->value != 2 ||
        futex->address - futex->waiter->thread->sample.call.sp >= FRAMES)
        return unrecognised;
    return found(futex, WAIT_COND, 0, 0);
}

static struct object (*const libc_layouts[])(const struct futex *) = {
    glibc_join, glibc_join_state, glibc_mutex,   glibc_stream,     glibc_rwlock,
    glibc_cond, glibc_semaphore,  glibc_barrier, glibc_old_rwlock, musl_join,
    musl_lock,  musl_stream,      musl_cond,
};

static const struct named_wait {
    const char *functions;
    enum wait_kind kind;
} named_waits[] = {
    { "*pthread_cond_*wait*|cnd_*wait", WAIT_COND },
    { "*pthread_rwlock_*lock*", WAIT_RWLOCK },
    { "*pthread_mutex_*lock*", WAIT_MUTEX },
    { "*pthread_barrier_wait", WAIT_BARRIER },
    { "*sem_*wait*", WAIT_SEMAPHORE },
    { "*pthread_*join*", WAIT_JOIN },
    { "*pthread_once*|__cxa_guard_acquire", WAIT_ONCE },
    { "__lll_lock_wait_private|__lockfile|__lock", WAIT_LIBC_LOCK },
};

/* Only the innermost frames count: further out, a pthread_once may be running its initialiser. */
static enum wait_kind kind_by_name(const struct stack *stack)
{
    enum {
        DEPTH = 4
    };

    for (size_t i = 0, depth = 0; stack && i < stack->count && depth < DEPTH; i++) {
        if (stack->frames[i].inlined)
            continue;
        ARRAY_EACH (named, named_waits) {
            if (text_matches(stack->frames[i].function, named->functions))
                return named->kind;
        }
        if (depth++ > 0 && !frame_is_system(&stack->frames[i]))
            break;
    }
    return WAIT_NONE;
}

/* These are a bare word. Other libraries reach the kernel through syscall(), or by themselves. */
static enum wait_kind bare_glibc_word(const struct futex *futex)
{
    const struct stack *stack = futex->waiter->thread->stack;

    if (!stack || stack->count == 0 || futex->command != FUTEX_WAIT || futex->is_timed ||
        !text_matches(frame_module_name(stack->frames), "libc.so.6|libc-2.*|libpthread[.-]*") ||
        futex->is_generic)
        return WAIT_FUTEX;
    return (futex->value & 3) == 1 ? WAIT_ONCE : futex->value == 2 ? WAIT_LIBC_LOCK : WAIT_FUTEX;
}

static struct object recognise(const struct futex *futex)
{
    struct object object = priority_inheritance(futex);

    for (size_t i = 0; i < ARRAY_COUNT(libc_layouts) && object.kind == WAIT_NONE; i++)
        object = futex->is_generic ? unrecognised : libc_layouts[i](futex);
    if (object.owner)
        return object;

    enum wait_kind named = kind_by_name(futex->waiter->thread->stack);
    if (named != WAIT_NONE && named != object.kind)
        return found(futex, named, 0, 0);
    return object.kind == WAIT_NONE ? found(futex, bare_glibc_word(futex), 0, 0) : object;
}

void futex_decode(const struct waiter *waiter)
{
    const struct futex futex = {
        .waiter = waiter,
        .address = waiter->args[0],
        .command = (unsigned)waiter->args[1] & (unsigned)FUTEX_CMD_MASK,
        .is_private = waiter->args[1] & FUTEX_PRIVATE_FLAG,
        .is_timed = waiter->args[3] != 0,
        .is_generic = arch_is_generic_call(waiter->target->memory, waiter->thread->sample.call.pc),
        .value = (uint32_t)waiter->args[2],
    };
    struct object object = recognise(&futex);
    struct wait *wait = waiter->wait;
    struct sharers sharers = shared_find(waiter, futex.is_private ? 0 : futex.address);
    bool closed = sharers.are_all;
    pid_t owner = object.owner ? shared_find_thread(waiter, &sharers, (pid_t)object.owner) : 0;

    wait->kind = object.kind;
    wait->is_private = closed && !sharers.list;
    if (object.kind != WAIT_JOIN)
        waiter_name_object(waiter, "0x%" PRIx64, object.address);
    if (owner)
        wait_add_holder(wait, (struct holder){ .kind = HOLDER_THREAD, .id = owner });
    else if (object.owner && closed && object.kind != WAIT_JOIN)
        wait->vanished_owner = (pid_t)object.owner;
    else
        wait_widen(wait, closed ? REACH_JOB : REACH_OUTSIDE);

    /* Some programs use a mutex as a semaphore, and unlock it from another thread. */
    if (!owner || owner == waiter->thread->tid) {
        wait_add_holder(wait, (struct holder){ HOLDER_SHARER, .id = waiter->target->process->pid });
        if (sharers.list)
            waiter_add_holders(waiter, sharers.list);
        if (!closed)
            waiter_depend_on_anyone(waiter);
    }
}
