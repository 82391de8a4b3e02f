/*
 * All that depends on the processor: registers, instructions, system calls, and where libc keeps
 * things. Each processor has an arch-NAME.c with the functions below, and an arch-NAME.h with:
 *
 *   ARCH_FP, _SP, _PC, _REGISTERS  registers, numbered as in DWARF and libunwind
 *   ARCH_RETURN                    the tables' column for a return address: pc, or a link register
 *   ARCH_CALLEE_SAVED              a bit for each register that a function must preserve
 *   ARCH_RED_ZONE                  how many bytes a function may use below the stack pointer
 *   ARCH_ALIGNMENT, _INSTRUCTION   of the stack pointer at a call, and of an instruction
 *   ARCH_BREAKPOINT_LENGTH         perf's bp_len for an instruction; 0 to set no breakpoints
 *   ARCH_IS_X86_64                 for a runtime whose layouts are known only there
 *   ARCH_OLD_CALL(name)            the number of a call that newer processors lack, such as poll
 *   ARCH_CALL_PAUSE                what arch_call_number() gives for pause(3)
 *   ARCH_GLIBC_*, ARCH_MUSL_*      offsets in struct pthread; SELF_OFFSET points to SELF_TARGET
 *   ARCH_HOTSPOT_BYTECODE_SLOT(v)  in a frame of Java v's interpreter, in words; 0 if not known
 *   struct user_state              what ptrace tells of a thread, from its ARCH_REGISTER_SETS
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/user.h>

#include "model/sample.h"

#if defined(__x86_64__) && defined(__LP64__)
#include "sample/arch-x86_64.h"
#elif defined(__aarch64__) && defined(__LP64__) && defined(__AARCH64EL__)
#include "sample/arch-aarch64.h"
#else
#error "hangdog supports only 64-bit x86-64 and little-endian aarch64"
#endif

/* Whether a call leaves its return address in a register, rather than on the stack. */
#define ARCH_HAS_LINK_REGISTER (ARCH_RETURN != ARCH_PC)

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

struct registers arch_from_ptrace(const struct user_state *user);
uint64_t arch_thread_pointer(const struct user_state *user);

/*
 * If a wait without a timeout has failed with EINTR, makes it go on unless a handler runs. False if
 * it changed nothing.
 */
bool arch_restart_endless_wait(struct user_state *user);

/* Results that the kernel turns into a new start of the call, or into EINTR. */
enum {
    ARCH_FIRST_RESTART = 512,
    ARCH_RESTART_UNLESS_HANDLED = 514, /* ERESTARTNOHAND */
    ARCH_LAST_RESTART = 516,
};

/* For a thread that is stopped at the entry of a system call, and at its exit. */
struct call arch_entered_call(const struct user_state *user);
int64_t arch_call_result(const struct user_state *user);

/* Turns the registers of a call's entry into those that make that call afresh. */
void arch_wind_back(struct user_state *user);

/* Turns them into those of exit_group(status). False if the call is a 32-bit one. */
bool arch_make_exit(struct user_state *user, int status);

/* Makes the call return this, even if the kernel was about to start it again. */
void arch_end_call(struct user_state *user, const struct call *call, int64_t result);

/* If stopping a thread that slept in `call` has made it fail, starts it again. False if not. */
bool arch_restart_failed_call(struct user_state *user, const struct call *call);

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
    SITE_INDIRECT, /* one through a register, memory, or a PLT that is not followed */
};

/* What precedes `return_address`. Sets `target` for a direct call. */
enum call_site arch_call_site(struct memory *memory, uint64_t return_address, uint64_t *target);

/* Where a return address leads, without the signature that pointer authentication adds. */
uint64_t arch_strip_address(uint64_t address);

/* Whether the instruction at `pc` returns from a function. */
bool arch_is_return(struct memory *memory, uint64_t pc);

/* If `function` only returns a static variable, that variable's address; otherwise 0. */
uint64_t arch_getter_variable(struct memory *memory, uint64_t function);

/* If the registers are those of a thread on its way into or out of a system call, its arguments. */
bool arch_call_arguments(struct memory *memory, const struct registers *registers,
                         uint64_t args[6]);

/* Fills in the registers that hold a system call's arguments. */
void arch_set_arguments(struct registers *registers, const uint64_t args[6]);

/* Whether the system call that returns to `pc` was made by glibc's syscall(3). */
bool arch_is_generic_call(struct memory *memory, uint64_t pc);

/* Whether the system call that returns to `pc` was a 32-bit one, which is numbered otherwise. */
bool arch_is_foreign_call(struct memory *memory, uint64_t pc);

/* The number that a call goes by in hangdog's tables. */
long arch_call_number(long number, const uint64_t args[6]);

/* If the kernel has cleared a thread's call on a fatal signal, fills it in from the registers. */
void arch_recall(struct memory *memory, const struct registers *registers, struct call *call);
