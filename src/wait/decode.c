#include "wait/decode.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "os/syscalls.h"
#include "sample/arch.h"
#include "sample/clock.h"
#include "wait/mount.h"
#include "wait/outsider.h"
#include "wait/waiter.h"

enum timeout_form {
    UNTIMED,
    TIMESPEC,     /* a pointer to seconds and a fraction, or NULL */
    MILLISECONDS, /* an int, negative for none */
};

/* What the first arguments name, should the call stick in a file system. */
enum subject {
    ON_NOTHING,
    ON_FD,
    ON_PATH,
    ON_PATH_AT,
};

struct call_row {
    long number;
    const char *name;
    enum wait_kind kind;
    decoder *decode;
    enum subject subject;
    enum timeout_form timeout;
    unsigned timeout_arg;
};

#define CALL(call) .number = SYS_##call, .name = #call
#define OLD_CALL(call) .number = ARCH_OLD_CALL(call), .name = #call
#define TIMEOUT(form, arg) .timeout = (form), .timeout_arg = (arg)
#define READS(call) CALL(call), WAIT_OTHER, descriptor_decode_read, .subject = ON_FD
#define WRITES(call) CALL(call), WAIT_OTHER, descriptor_decode_write, .subject = ON_FD
#define TOUCHES(call, what) CALL(call), WAIT_OTHER, .subject = (what)

static const struct call_row calls[] = {
    { CALL(futex), WAIT_FUTEX, futex_decode, TIMEOUT(TIMESPEC, 3) },
    { CALL(nanosleep), WAIT_SLEEP, signal_decode_pause, TIMEOUT(TIMESPEC, 0) },
    { CALL(clock_nanosleep), WAIT_SLEEP, signal_decode_pause, TIMEOUT(TIMESPEC, 2) },
    { ARCH_CALL_PAUSE, "pause", WAIT_SIGNAL, .decode = signal_decode_pause },
    { CALL(rt_sigsuspend), WAIT_SIGNAL, .decode = signal_decode_suspend },
    { CALL(rt_sigtimedwait), WAIT_SIGNAL, signal_decode_wait, TIMEOUT(TIMESPEC, 2) },
    { CALL(wait4), WAIT_CHILD, .decode = child_decode_wait4 },
    { CALL(waitid), WAIT_CHILD, .decode = child_decode_waitid },
    { OLD_CALL(vfork), WAIT_CHILD, .decode = child_decode_vfork },
    { CALL(clone), WAIT_CHILD, .decode = child_decode_vfork },
    { CALL(clone3), WAIT_CHILD, .decode = child_decode_vfork },
    { CALL(semop), WAIT_SEMAPHORE, .decode = semaphore_decode },
    { CALL(semtimedop), WAIT_SEMAPHORE, semaphore_decode, TIMEOUT(TIMESPEC, 3) },
    { OLD_CALL(poll), WAIT_POLL, poll_decode_array, TIMEOUT(MILLISECONDS, 2) },
    { CALL(ppoll), WAIT_POLL, poll_decode_array, TIMEOUT(TIMESPEC, 2) },
    { OLD_CALL(select), WAIT_POLL, poll_decode_sets, TIMEOUT(TIMESPEC, 4) },
    { CALL(pselect6), WAIT_POLL, poll_decode_sets, TIMEOUT(TIMESPEC, 4) },
    { OLD_CALL(epoll_wait), WAIT_POLL, poll_decode_epoll, TIMEOUT(MILLISECONDS, 3) },
    { CALL(epoll_pwait), WAIT_POLL, poll_decode_epoll, TIMEOUT(MILLISECONDS, 3) },
    { CALL(epoll_pwait2), WAIT_POLL, poll_decode_epoll, TIMEOUT(TIMESPEC, 3) },
    { CALL(flock), WAIT_FILE_LOCK, filelock_decode_flock, .subject = ON_FD },
    { CALL(fcntl), WAIT_FILE_LOCK, filelock_decode_fcntl, .subject = ON_FD },
    { CALL(io_getevents), WAIT_OTHER, TIMEOUT(TIMESPEC, 4) },
    { CALL(io_pgetevents), WAIT_OTHER, TIMEOUT(TIMESPEC, 4) },
    { CALL(io_uring_enter), .kind = WAIT_OTHER },
    { CALL(mq_timedreceive), WAIT_OTHER, TIMEOUT(TIMESPEC, 4) },
    { CALL(mq_timedsend), WAIT_OTHER, TIMEOUT(TIMESPEC, 4) },
    { CALL(msgrcv), .kind = WAIT_OTHER },
    { CALL(msgsnd), .kind = WAIT_OTHER },
    { OLD_CALL(open), WAIT_OTHER, descriptor_decode_open, .subject = ON_PATH },
    { CALL(openat), WAIT_OTHER, descriptor_decode_open, .subject = ON_PATH_AT },
    { CALL(splice), WAIT_OTHER, descriptor_decode_splice, .subject = ON_FD },
    { READS(read) },
    { READS(readv) },
    { READS(pread64) },
    { READS(preadv) },
    { READS(preadv2) },
    { READS(recvfrom) },
    { READS(recvmsg) },
    { READS(recvmmsg), TIMEOUT(TIMESPEC, 4) },
    { READS(accept) },
    { READS(accept4) },
    { WRITES(write) },
    { WRITES(writev) },
    { WRITES(pwrite64) },
    { WRITES(pwritev) },
    { WRITES(pwritev2) },
    { WRITES(sendto) },
    { WRITES(sendmsg) },
    { WRITES(sendmmsg) },
    { WRITES(connect) },
    { TOUCHES(sendfile, ON_FD) },
    { TOUCHES(copy_file_range, ON_FD) },
    { TOUCHES(ioctl, ON_FD) },
    { TOUCHES(close, ON_NOTHING) },
    { TOUCHES(fsync, ON_FD) },
    { TOUCHES(fdatasync, ON_FD) },
    { TOUCHES(fstat, ON_FD) },
    { TOUCHES(fstatfs, ON_FD) },
    { TOUCHES(ftruncate, ON_FD) },
    { TOUCHES(fallocate, ON_FD) },
    { TOUCHES(lseek, ON_FD) },
    { TOUCHES(getdents64, ON_FD) },
    { OLD_CALL(stat), WAIT_OTHER, .subject = ON_PATH },
    { OLD_CALL(lstat), WAIT_OTHER, .subject = ON_PATH },
    { TOUCHES(statfs, ON_PATH) },
    { OLD_CALL(access), WAIT_OTHER, .subject = ON_PATH },
    { TOUCHES(chdir, ON_PATH) },
    { OLD_CALL(mkdir), WAIT_OTHER, .subject = ON_PATH },
    { OLD_CALL(rmdir), WAIT_OTHER, .subject = ON_PATH },
    { OLD_CALL(unlink), WAIT_OTHER, .subject = ON_PATH },
    { OLD_CALL(rename), WAIT_OTHER, .subject = ON_PATH },
    { OLD_CALL(readlink), WAIT_OTHER, .subject = ON_PATH },
    { TOUCHES(getxattr, ON_PATH) },
    { TOUCHES(lgetxattr, ON_PATH) },
    { TOUCHES(execve, ON_PATH) },
    { TOUCHES(newfstatat, ON_PATH_AT) },
    { TOUCHES(statx, ON_PATH_AT) },
    { TOUCHES(faccessat, ON_PATH_AT) },
    { TOUCHES(mkdirat, ON_PATH_AT) },
    { TOUCHES(unlinkat, ON_PATH_AT) },
    { TOUCHES(renameat, ON_PATH_AT) },
    { TOUCHES(renameat2, ON_PATH_AT) },
    { TOUCHES(readlinkat, ON_PATH_AT) },
};

static const struct call_row *find_row(const struct call *call)
{
    static const struct call_row unknown = { .kind = WAIT_OTHER };

    ARRAY_EACH (row, calls) {
        if (row->number == call->number)
            return row;
    }
    return &unknown;
}

static char *name_call(const struct call_row *row, const struct call *call)
{
    if (row->name)
        return alloc_string(row->name);
    if (call->status == CALL_FAULTED)
        return alloc_string("page fault");
    return call->number == CALL_UNKNOWN ? NULL : alloc_format("system call %ld", call->number);
}

void decode_outline(struct thread *thread)
{
    const struct call *call = &thread->sample.call;
    const struct call_row *row = find_row(call);
    uint64_t timeout = call->args[row->timeout_arg];
    bool timed = (row->timeout == TIMESPEC && timeout != 0) ||
                 (row->timeout == MILLISECONDS && (int)timeout >= 0);

    wait_clear(&thread->wait);
    if (!thread_is_asleep(thread) || thread->sample.state == 'T' || thread->sample.state == 't')
        return;
    thread->wait = (struct wait){
        .kind = thread->sample.in_filesystem ? WAIT_FILESYSTEM : row->kind,
        .deadline = timed && !thread->sample.in_filesystem ? DEADLINE_APPLICATION : DEADLINE_NONE,
        .timeout = timed ? TIMEOUT_UNKNOWN : 0,
        .reach = REACH_OUTSIDE,
        .call = name_call(row, call),
    };
}

static char *describe_stall(const struct target *target, enum subject subject, const uint64_t *args)
{
    switch (subject) {
    case ON_FD:
        return mount_describe_fd(target, (int)args[0]);
    case ON_PATH:
        return mount_describe_path(target, AT_FDCWD, args[0]);
    case ON_PATH_AT:
        return mount_describe_path(target, (int)args[0], args[1]);
    case ON_NOTHING:
        break;
    }
    return mount_describe_mapped(target);
}

bool decode_is_foreign(const struct target *target, const struct thread *thread)
{
    const struct call *call = &thread->sample.call;

    return thread->sample.is_32_bit ||
           (call->status == CALL_BLOCKED && arch_is_foreign_call(target->memory, call->pc));
}

/* The time from which the call's timeout counts: 0 for one that is relative. */
static duration read_call_clock(const struct target *target, long number, const uint64_t *args)
{
    uint64_t command = args[1] & (uint64_t)FUTEX_CMD_MASK;

    if (number == SYS_futex && command != FUTEX_WAIT)
        return clock_read(target, command == FUTEX_LOCK_PI || (args[1] & FUTEX_CLOCK_REALTIME)
                                      ? CLOCK_REALTIME
                                      : CLOCK_MONOTONIC);
    if (number == SYS_clock_nanosleep && (args[1] & TIMER_ABSTIME))
        return clock_read(target, args[0] == CLOCK_MONOTONIC || args[0] == CLOCK_BOOTTIME
                                      ? (clockid_t)args[0]
                                      : CLOCK_REALTIME);
    if (number == SYS_mq_timedreceive || number == SYS_mq_timedsend)
        return clock_read(target, CLOCK_REALTIME);
    return 0;
}

static void read_timeout(const struct call_row *row, const struct waiter *waiter)
{
    struct wait *wait = waiter->wait;
    uint64_t argument = waiter->args[row->timeout_arg];

    if (row->timeout == MILLISECONDS) {
        wait->timeout = (int)argument * MILLISECOND;
        return;
    }

    uint64_t seconds = memory_u64(waiter->target->memory, argument);
    duration start = read_call_clock(waiter->target, row->number, waiter->args);
    if (seconds > (uint64_t)((start + ENDLESS_WAIT) / SECOND)) {
        wait->deadline = DEADLINE_NONE;
        wait->timeout = 0;
        return;
    }

    /* select's fraction is in microseconds, which only makes the result less. */
    uint64_t fraction = memory_u64(waiter->target->memory, argument + sizeof seconds) % SECOND;
    wait->timeout = MAX((duration)seconds * SECOND + (duration)fraction - start, TIMEOUT_UNKNOWN);
    wait->due_at = start ? duration_now() + wait->timeout : 0;
}

void decode_wait(struct open_files *files, const struct target *target, struct thread *thread)
{
    if (decode_is_foreign(target, thread)) {
        thread->sample.call.number = CALL_UNKNOWN;
        thread->gap = GAP_FOREIGN;
        thread->stack = NULL;
    }

    const uint64_t *args = thread->sample.call.args;
    const struct call_row *row = find_row(&thread->sample.call);
    struct wait *wait = &thread->wait;

    decode_outline(thread);
    if (wait->kind == WAIT_FILESYSTEM) {
        wait->object = describe_stall(target, row->subject, args);
    } else if (wait->kind != WAIT_NONE && row->decode) {
        const struct waiter waiter = { files, target, thread, args, wait };

        if (wait->deadline == DEADLINE_APPLICATION)
            read_timeout(row, &waiter);
        wait->reach = REACH_HOLDERS;
        row->decode(&waiter);
        waiter_add_unlisted(&waiter);
        if (files->wants_clues)
            outsider_name_holders(files, wait);
    }
}
