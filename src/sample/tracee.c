#include "sample/tracee.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/vec.h"

#define OWN_TRACEES (__WALL | __WNOTHREAD)
#define ANY_CHANGE (WSTOPPED | WEXITED | WNOHANG | WNOWAIT | OWN_TRACEES)
#define CALL_TRAP (SIGTRAP | 0x80)

static long options_for(enum tracee_scope scope)
{
    /* Without this option, a thread that is stopped in a call gets SIGTRAP if its tracer dies. */
    if (scope == TRACEE_CALLS)
        return PTRACE_O_TRACESYSGOOD;
    return scope == TRACEE_ALONE ? 0
                                 : PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                       PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
}

/* Unlike PTRACE_ATTACH, this sends no SIGSTOP that could outlive the tracer. */
bool tracee_seize(pid_t tid, enum tracee_scope scope)
{
    return ptrace(PTRACE_SEIZE, tid, 0L, options_for(scope)) == 0;
}

bool tracee_interrupt(pid_t tid)
{
    return ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) == 0;
}

bool tracee_is_attached(pid_t tid)
{
    return waitid(P_PID, (id_t)tid, &(siginfo_t){ 0 }, ANY_CHANGE) == 0;
}

static enum tracee_event classify(const siginfo_t *change)
{
    if (change->si_code != CLD_TRAPPED)
        return TRACEE_ENDED;
    switch (change->si_status >> 8) {
    case 0:
        return change->si_status == CALL_TRAP ? TRACEE_CALLING : TRACEE_SIGNALLED;
    case PTRACE_EVENT_STOP:
        return (change->si_status & 0xff) == SIGTRAP ? TRACEE_PAUSED : TRACEE_SUSPENDED;
    case PTRACE_EVENT_EXEC:
        return TRACEE_EXECUTED;
    case PTRACE_EVENT_EXIT:
        return TRACEE_EXITING;
    default:
        return TRACEE_FORKED;
    }
}

bool tracee_poll(pid_t tid, struct tracee_stop *stop)
{
    siginfo_t change = { 0 };

    if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &change, ANY_CHANGE) < 0 || !change.si_pid)
        return false;

    enum tracee_event event = classify(&change);
    *stop = (struct tracee_stop){ change.si_pid, event,
                                  event == TRACEE_SIGNALLED ? change.si_status : 0 };
    return true;
}

void tracee_collect(const struct tracee_stop *stop)
{
    waitpid(stop->tid, NULL, WNOHANG | OWN_TRACEES);
}

/*
 * The kernel drops a signal that is ignored, unless its receiver is traced. Some calls then fail
 * with EINTR, and have to be told to start again unless a handler runs.
 */
static void undo_interruption(const struct tracee_stop *stop)
{
    struct user_state user;

    if ((stop->event == TRACEE_SIGNALLED || stop->event == TRACEE_PAUSED) &&
        tracee_read_registers(stop->tid, &user) && arch_restart_endless_wait(&user))
        tracee_write_registers(stop->tid, &user);
}

void tracee_resume(const struct tracee_stop *stop)
{
    undo_interruption(stop);
    if (stop->event == TRACEE_ENDED)
        tracee_collect(stop);
    else if (stop->event == TRACEE_SUSPENDED)
        ptrace(PTRACE_LISTEN, stop->tid, 0L, 0L);
    else
        ptrace(PTRACE_CONT, stop->tid, 0L, (long)stop->signal);
}

void tracee_step(const struct tracee_stop *stop)
{
    ptrace(PTRACE_SYSCALL, stop->tid, 0L, (long)stop->signal);
}

void tracee_detach(const struct tracee_stop *stop)
{
    ptrace(PTRACE_DETACH, stop->tid, 0L, (long)stop->signal);
}

void tracee_set_scope(pid_t tid, enum tracee_scope scope)
{
    ptrace(PTRACE_SETOPTIONS, tid, 0L, options_for(scope));
}

bool tracee_read_signal(pid_t tid, siginfo_t *info)
{
    return ptrace(PTRACE_GETSIGINFO, tid, 0L, info) == 0;
}

#define REGISTER_SET(type, member)                                                                 \
    {                                                                                              \
        type,                                                                                      \
        {                                                                                          \
            &user->member, sizeof user->member                                                     \
        }                                                                                          \
    }

bool tracee_read_registers(pid_t tid, struct user_state *user)
{
    const struct {
        long type;
        struct iovec place;
    } sets[] = { ARCH_REGISTER_SETS(REGISTER_SET) };

    ARRAY_EACH (set, sets) {
        struct iovec filled = set->place;

        if (ptrace(PTRACE_GETREGSET, tid, set->type, &filled) < 0 ||
            filled.iov_len != set->place.iov_len)
            return false;
    }
    return true;
}

void tracee_write_registers(pid_t tid, struct user_state *user)
{
    ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS,
           &(struct iovec){ &user->general, sizeof user->general });
}

bool tracee_replace_call(pid_t tid, int number)
{
#if ARCH_IS_X86_64
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.orig_rax), (long)number) == 0;
#else
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_SYSTEM_CALL,
                  &(struct iovec){ &number, sizeof number }) == 0;
#endif
}

int tracee_event_detail(pid_t tid)
{
    unsigned long detail = 0;

    ptrace(PTRACE_GETEVENTMSG, tid, 0L, &detail);
    return (int)detail;
}
