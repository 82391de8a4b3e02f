#include "sample/arch.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <ucontext.h>

#include "base/vec.h"
#include "sample/memory.h"

#define ALL_REGISTERS ((UINT64_C(1) << ARCH_REGISTERS) - 1)

static const unsigned argument_registers[] = { 5, 4, 1, 10, 8, 9 };

struct registers arch_from_ptrace(const struct user_state *user)
{
    const struct user_regs_struct *r = &user->general;

    return (struct registers){
        { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9, r->r10,
          r->r11, r->r12, r->r13, r->r14, r->r15, r->rip },
        ALL_REGISTERS,
    };
}

uint64_t arch_thread_pointer(const struct user_state *user)
{
    return user->general.fs_base;
}

/* A timeout would start again, and under a stream of signals never run out. */
static bool is_endless_wait(const struct user_regs_struct *user)
{
    switch (user->orig_rax) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)user->r10 < 0;
    case SYS_semop:
        return true;
    case SYS_semtimedop:
        return !user->r10;
    case SYS_rt_sigtimedwait:
        return !user->rdx;
    case SYS_io_getevents:
        return !user->r8;
    default:
        return false;
    }
}

bool arch_restart_endless_wait(struct user_state *user)
{
    if ((int64_t)user->general.rax != -EINTR || !is_endless_wait(&user->general))
        return false;
    user->general.rax = (uint64_t)-ARCH_RESTART_UNLESS_HANDLED;
    return true;
}

struct call arch_entered_call(const struct user_state *user)
{
    const struct user_regs_struct *r = &user->general;

    /* int $0x80 numbers its calls otherwise. Only `syscall` saves its return address in rcx. */
    return (struct call){ CALL_BLOCKED,
                          r->rcx == r->rip ? (long)r->orig_rax : CALL_UNKNOWN,
                          { r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 },
                          r->rsp,
                          r->rip };
}

int64_t arch_call_result(const struct user_state *user)
{
    return (int64_t)user->general.rax;
}

void arch_wind_back(struct user_state *user)
{
    enum {
        SYSCALL_LENGTH = 2
    };
    user->general.rax = user->general.orig_rax;
    user->general.orig_rax = UINT64_MAX;
    user->general.rip -= SYSCALL_LENGTH;
}

bool arch_make_exit(struct user_state *user, int status)
{
    if (arch_entered_call(user).number == CALL_UNKNOWN)
        return false;
    user->general.orig_rax = SYS_exit_group;
    user->general.rdi = (uint8_t)status;
    return true;
}

void arch_end_call(struct user_state *user, const struct call *call, int64_t result)
{
    user->general.rax = (uint64_t)result;
    user->general.rip = call->pc;
}

bool arch_restart_failed_call(struct user_state *user, const struct call *call)
{
    long number = (long)user->general.orig_rax;

    /* It may have gone on to another just then. A close that fails has closed all the same. */
    (void)call;
    if (arch_call_result(user) != -EINTR || number < 0 || number == SYS_close)
        return false;
    user->general.rax = (uint64_t)-ARCH_RESTART_UNLESS_HANDLED;
    return true;
}

uint64_t arch_perf_mask(void)
{
    return ((UINT64_C(2) << PERF_REG_X86_IP) - 1) | UINT64_C(0xff) << PERF_REG_X86_R8;
}

struct registers arch_from_perf(const uint64_t *values)
{
    static const unsigned numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };
    struct registers registers = { 0 };

    ARRAY_EACH (number, numbers)
        registers_set(&registers, *number, *values++);
    return registers;
}

static bool has_code(struct memory *memory, uint64_t address, const uint8_t *expected, size_t size)
{
    uint8_t code[16];

    return size <= sizeof code && memory_read(memory, address, code, size) &&
           memcmp(code, expected, size) == 0;
}

bool arch_is_signal_return(struct memory *memory, uint64_t pc)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall: the same in glibc, musl and Go. */
    static const uint8_t trampoline[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };

    return has_code(memory, pc, trampoline, sizeof trampoline);
}

bool arch_read_signal_frame(struct memory *memory, uint64_t sp, struct signal_frame *frame)
{
    static const int places[ARCH_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    /* The kernel's ucontext has a shorter signal mask than libc's. The siginfo follows it. */
    struct {
        uint64_t flags, link;
        stack_t stack;
        mcontext_t machine;
        uint64_t blocked;
        int signal;
    } pushed;

    if (!memory_read(memory, sp, &pushed, sizeof pushed))
        return false;
    *frame =
        (struct signal_frame){ .blocked_before = pushed.blocked, .claimed_signal = pushed.signal };
    for (unsigned i = 0; i < ARCH_REGISTERS; i++)
        registers_set(&frame->interrupted, i, (uint64_t)pushed.machine.gregs[places[i]]);
    return true;
}

static const uint8_t *skip(const uint8_t *code, const char *instruction)
{
    size_t length = strlen(instruction);
    return memcmp(code, instruction, length) == 0 ? code + length : code;
}

static uint64_t relative_to(uint64_t next_instruction, const uint8_t *displacement)
{
    int32_t offset;

    memcpy(&offset, displacement, sizeof offset);
    return next_instruction + (uint64_t)(int64_t)offset;
}

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* The length of the instruction at `code` if it is `call *operand`, else 0. */
static size_t indirect_call_length(const uint8_t *code)
{
    unsigned mode = code[1] >> 6, base = code[1] & 7;

    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;

    bool indexed = base == 4;
    bool absolute = mode == 0 && (indexed ? code[2] & 7 : base) == 5;
    return 2U + indexed + (mode == 1 ? 1 : 0) + (mode == 2 || absolute ? 4 : 0);
}

enum call_site arch_call_site(struct memory *memory, uint64_t return_address, uint64_t *target)
{
    enum {
        LONGEST = 7,
        DIRECT = 5
    };
    uint8_t code[LONGEST + 1] = { 0 }, callee[8];

    if (!memory_read(memory, return_address - LONGEST, code, LONGEST))
        return SITE_NONE;

    *target = relative_to(return_address, code + LONGEST - sizeof(int32_t));
    if (code[LONGEST - DIRECT] == 0xe8 && memory_read(memory, *target, callee, sizeof callee)) {
        const uint8_t *first = skip(skip(callee, ENDBR64), "\xf2");
        return first[0] == 0xff && first[1] == 0x25 ? SITE_INDIRECT : SITE_DIRECT;
    }
    for (size_t length = 2; length <= LONGEST; length++) {
        if (indirect_call_length(code + LONGEST - length) == length)
            return SITE_INDIRECT;
    }
    return SITE_NONE;
}

uint64_t arch_strip_address(uint64_t address)
{
    return address;
}

bool arch_is_return(struct memory *memory, uint64_t pc)
{
    uint8_t code;

    return memory_read(memory, pc, &code, sizeof code) && code == 0xc3;
}

uint64_t arch_getter_variable(struct memory *memory, uint64_t function)
{
    enum {
        LOAD = 6
    }; /* mov offset(%rip), %eax; or %rax, after a prefix */
    uint8_t code[16];

    if (!memory_read(memory, function, code, sizeof code))
        return 0;

    const uint8_t *load = skip(skip(skip(skip(code, ENDBR64), "\x55"), "\x48\x89\xe5"), "\x48");
    if (load[0] != 0x8b || load[1] != 0x05)
        return 0;
    return relative_to(function + (uint64_t)(load + LOAD - code), load + 2);
}

bool arch_call_arguments(struct memory *memory, const struct registers *registers, uint64_t args[6])
{
    static const uint8_t instruction[] = { 0x0f, 0x05 };
    uint8_t code[2 * sizeof instruction];

    /* A call that is to be restarted has been wound back to before the instruction. */
    if (registers->known != ALL_REGISTERS ||
        !memory_read(memory, registers->value[ARCH_PC] - sizeof instruction, code, sizeof code) ||
        !memmem(code, sizeof code, instruction, sizeof instruction))
        return false;
    ARRAY_EACH (number, argument_registers)
        *args++ = registers->value[*number];
    return true;
}

void arch_set_arguments(struct registers *registers, const uint64_t args[6])
{
    ARRAY_EACH (number, argument_registers)
        registers_set(registers, *number, *args++);
}

bool arch_is_generic_call(struct memory *memory, uint64_t pc)
{
    /* mov %r9, %r8; mov 8(%rsp), %r9; syscall */
    static const uint8_t ending[] = { 0x4d, 0x89, 0xc8, 0x4c, 0x8b, 0x4c, 0x24, 0x08, 0x0f, 0x05 };

    return has_code(memory, pc - sizeof ending, ending, sizeof ending);
}

bool arch_is_foreign_call(struct memory *memory, uint64_t pc)
{
    /* int $0x80. The kernel makes the other 32-bit entry points return to just after one, too. */
    static const uint8_t instruction[] = { 0xcd, 0x80 };

    return has_code(memory, pc - sizeof instruction, instruction, sizeof instruction);
}

long arch_call_number(long number, const uint64_t args[6])
{
    (void)args;
    return number;
}

/* On x86-64 the kernel keeps the call's number and arguments to the end. */
void arch_recall(struct memory *memory, const struct registers *registers, struct call *call)
{
    (void)memory, (void)registers, (void)call;
}
