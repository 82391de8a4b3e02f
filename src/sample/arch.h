/* All that depends on the processor: registers, instructions, and where libc keeps things. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#if defined(__x86_64__)
/* Registers are numbered as in DWARF. */
enum {
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_PC = 16,
    ARCH_REGISTERS = 17
};
#define ARCH_CALLEE_SAVED (1U << 3 | 1U << 6 | 0xfU << 12)
#define ARCH_RED_ZONE 128
#define ARCH_GLIBC_TID_OFFSET 720 /* in struct pthread */
#define ARCH_MUSL_TID_OFFSET 48
#define ARCH_MUSL_JOIN_OFFSET 56
#else
#error "hangdog supports only x86-64"
#endif

struct registers {
    uint64_t value[ARCH_REGISTERS];
    uint64_t known; /* one bit for each */
};

static inline bool registers_have(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

struct memory;

struct registers arch_from_ptrace(const struct user_regs_struct *user);
uint64_t arch_thread_pointer(const struct user_regs_struct *user);

/* If a wait without a timeout has failed with EINTR, makes it go on unless a handler runs. */
bool arch_restart_endless_wait(struct user_regs_struct *user);

/* What to ask perf_event_open for, and the values that it then gives, in its order. */
uint64_t arch_perf_mask(void);
struct registers arch_from_perf(const uint64_t *values);

/* Whether `pc` is the code that a signal handler returns to. */
bool arch_is_signal_return(struct memory *memory, uint64_t pc);

struct signal_frame {
    struct registers interrupted;
    uint64_t blocked_before; /* the signal mask outside the handler */
    int claimed_signal;      /* from the siginfo, which is left over from before unless asked for */
};

/* Reads the frame that the kernel pushed; `sp` is as the handler leaves it on returning. */
bool arch_read_signal_frame(struct memory *memory, uint64_t sp, struct signal_frame *frame);

enum call_site {
    SITE_NONE,     /* no call instruction ends here */
    SITE_DIRECT,   /* one whose target is known */
    SITE_INDIRECT, /* one through a register, memory or the PLT */
};

/* What precedes `return_address`. Sets `target` for a direct call. */
enum call_site arch_call_site(struct memory *memory, uint64_t return_address, uint64_t *target);

/* If `function` only returns a static int, that variable's address; otherwise 0. */
uint64_t arch_getter_variable(struct memory *memory, uint64_t function);

/* If the registers are those of a thread on its way into or out of a system call, its arguments. */
bool arch_call_arguments(struct memory *memory, const struct registers *registers,
                         uint64_t args[6]);

/* Fills in the registers that hold a system call's arguments. */
void arch_set_arguments(struct registers *registers, const uint64_t args[6]);

/* Whether the system call that returns to `pc` was made by glibc's syscall(3). */
bool arch_is_generic_call(struct memory *memory, uint64_t pc);
