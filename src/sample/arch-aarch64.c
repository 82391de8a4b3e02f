#include "sample/arch.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "base/vec.h"
#include "sample/memory.h"

#define ALL_REGISTERS ((UINT64_C(1) << ARCH_REGISTERS) - 1)
#define ARGUMENTS 6   /* in x0 to x5 */
#define CALL_NUMBER 8 /* x8 */

#define INSTRUCTION ARCH_INSTRUCTION
#define SVC 0xd4000001 /* svc #0 */
#define BTI_C 0xd503245f

/* A family of instructions: those that have `bits` under `mask`. */
struct form {
    uint32_t mask, bits;
};
static const struct form BL = { 0xfc000000, 0x94000000 };
static const struct form BLR = { 0xfefff000, 0xd63f0000 }; /* with BLRAA and its variants */
static const struct form RET = { 0xfffff000, 0xd65f0000 };
static const struct form ADRP = { 0x9f000000, 0x90000000 };
static const struct form ADD = { 0xffc00000, 0x91000000 };   /* add xd, xn, #offset */
static const struct form LDR_W = { 0xffc00000, 0xb9400000 }; /* ldr wt, [xn, #offset] */
static const struct form LDR_X = { 0xffc00000, 0xf9400000 }; /* ldr xt, [xn, #offset] */

static bool is(struct form form, uint32_t instruction)
{
    return (instruction & form.mask) == form.bits;
}

static uint64_t field(uint32_t instruction, unsigned lowest, unsigned width)
{
    return instruction >> lowest & ((UINT64_C(1) << width) - 1);
}

static uint64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (field(instruction, lowest, width) ^ sign) - sign;
}

static unsigned destination_of(uint32_t instruction)
{
    return (unsigned)field(instruction, 0, 5);
}

static unsigned base_of(uint32_t instruction)
{
    return (unsigned)field(instruction, 5, 5);
}

static uint64_t offset_of(uint32_t instruction)
{
    return field(instruction, 10, 12);
}

/* What an ADRP yields. Its pages have 4 KiB, whatever the kernel's have. */
static uint64_t page_of(uint32_t instruction, uint64_t address)
{
    return ((address >> 12) + (signed_field(instruction, 5, 19) << 2) + field(instruction, 29, 2))
           << 12;
}

static struct registers gather(const unsigned long long general[31], uint64_t sp, uint64_t pc)
{
    struct registers registers = { .known = ALL_REGISTERS };

    memcpy(registers.value, general, ARCH_SP * sizeof *general);
    registers.value[ARCH_SP] = sp;
    registers.value[ARCH_PC] = pc;
    return registers;
}

struct registers arch_from_ptrace(const struct user_state *user)
{
    return gather(user->general.regs, user->general.sp, user->general.pc);
}

uint64_t arch_thread_pointer(const struct user_state *user)
{
    return user->thread_pointer;
}

/*
 * It cannot be done. By the time of the stop, -EINTR has replaced the first argument, and the
 * kernel has cleared the number of the call. To guess would risk a wait on another object.
 */
bool arch_restart_endless_wait(struct user_state *user)
{
    (void)user;
    return false;
}

struct call arch_entered_call(const struct user_state *user)
{
    struct call call = { CALL_BLOCKED, .sp = user->general.sp, .pc = user->general.pc };

    memcpy(call.args, user->general.regs, sizeof call.args);
    call.number = arch_call_number((long)user->general.regs[CALL_NUMBER], call.args);
    return call;
}

int64_t arch_call_result(const struct user_state *user)
{
    return (int64_t)user->general.regs[0];
}

void arch_wind_back(struct user_state *user)
{
    user->general.pc -= INSTRUCTION;
}

/* The kernel has taken the number from x8 by now: see tracee_replace_call(). */
bool arch_make_exit(struct user_state *user, int status)
{
    user->general.regs[0] = (uint8_t)status;
    return true;
}

void arch_end_call(struct user_state *user, const struct call *call, int64_t result)
{
    user->general.regs[0] = (uint64_t)result;
    user->general.pc = call->pc;
}

/* The kernel has forgotten the call by now, so it is wound back by hand. */
bool arch_restart_failed_call(struct user_state *user, const struct call *call)
{
    struct call now = arch_entered_call(user);

    if (arch_call_result(user) != -EINTR || now.number != call->number || now.pc != call->pc ||
        now.sp != call->sp ||
        memcmp(now.args + 1, call->args + 1, sizeof now.args - sizeof *now.args) != 0)
        return false;
    user->general.regs[0] = call->args[0];
    arch_wind_back(user);
    return true;
}

_Static_assert((int)PERF_REG_ARM64_SP == ARCH_SP && (int)PERF_REG_ARM64_PC == ARCH_PC,
               "perf numbers the registers as DWARF does");

uint64_t arch_perf_mask(void)
{
    return ALL_REGISTERS;
}

struct registers arch_from_perf(const uint64_t *values)
{
    struct registers registers = { .known = ALL_REGISTERS };

    memcpy(registers.value, values, sizeof registers.value);
    return registers;
}

bool arch_is_signal_return(struct memory *memory, uint64_t pc)
{
    /* mov x8, #SYS_rt_sigreturn; svc #0: the same in the vDSO and in musl. */
    return memory_u32(memory, pc) == 0xd2801168 && memory_u32(memory, pc + INSTRUCTION) == SVC;
}

bool arch_read_signal_frame(struct memory *memory, uint64_t sp, struct signal_frame *frame)
{
    struct pushed {
        siginfo_t info;
        ucontext_t context;
    } pushed;
    const mcontext_t *machine = &pushed.context.uc_mcontext;

    if (!memory_read(memory, sp, &pushed, offsetof(struct pushed, context.uc_mcontext.pstate)))
        return false;
    *frame = (struct signal_frame){ .interrupted = gather(machine->regs, machine->sp, machine->pc),
                                    .claimed_signal = pushed.info.si_signo };
    memcpy(&frame->blocked_before, &pushed.context.uc_sigmask, sizeof frame->blocked_before);
    return true;
}

/* If `code` is an entry of the PLT, the place that holds its destination; otherwise 0. */
static uint64_t find_plt_slot(struct memory *memory, uint64_t code)
{
    enum {
        X16 = 16,
        X17 = 17
    };
    if (memory_u32(memory, code) == BTI_C)
        code += INSTRUCTION;

    uint32_t page = memory_u32(memory, code), load = memory_u32(memory, code + INSTRUCTION);
    if (!is(ADRP, page) || destination_of(page) != X16 || !is(LDR_X, load) ||
        destination_of(load) != X17 || base_of(load) != X16)
        return 0;
    return page_of(page, code) + offset_of(load) * sizeof(uint64_t);
}

enum call_site arch_call_site(struct memory *memory, uint64_t return_address, uint64_t *target)
{
    uint64_t address = return_address - INSTRUCTION;
    uint32_t call = address % INSTRUCTION == 0 ? memory_u32(memory, address) : 0;

    if (!is(BL, call))
        return is(BLR, call) ? SITE_INDIRECT : SITE_NONE;
    *target = address + signed_field(call, 0, 26) * INSTRUCTION;

    uint64_t slot = find_plt_slot(memory, *target);
    if (slot)
        *target = arch_strip_address(memory_u64(memory, slot));
    return SITE_DIRECT;
}

/* Every process has the same bits for signatures, so the processor can be asked to clear them. */
uint64_t arch_strip_address(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;

    __asm__("hint #7" : "+r"(link)); /* xpaclri, which older processors skip */
    return link;
}

/* Follows the address as it is built: from a page, perhaps by way of the GOT or of an anchor. */
bool arch_is_return(struct memory *memory, uint64_t pc)
{
    return is(RET, memory_u32(memory, pc));
}

uint64_t arch_getter_variable(struct memory *memory, uint64_t function)
{
    enum {
        LONGEST = 8
    };
    struct registers registers = { 0 };

    for (uint64_t at = function; at < function + LONGEST * INSTRUCTION; at += INSTRUCTION) {
        uint32_t instruction = memory_u32(memory, at);
        uint64_t base = registers.value[base_of(instruction)], offset = offset_of(instruction);
        unsigned destination = destination_of(instruction);

        if (is(RET, instruction))
            break;
        if (is(ADRP, instruction))
            registers_set(&registers, destination, page_of(instruction, at));
        else if (!registers_have(&registers, base_of(instruction)))
            continue;
        else if (is(ADD, instruction))
            registers_set(&registers, destination, base + offset);
        else if (is(LDR_X, instruction))
            registers_set(&registers, destination,
                          memory_u64(memory, base + offset * sizeof(uint64_t)));
        else if (is(LDR_W, instruction))
            return base + offset * sizeof(uint32_t);
    }
    return 0;
}

bool arch_call_arguments(struct memory *memory, const struct registers *registers, uint64_t args[6])
{
    enum {
        MAX_ERRNO = 4095
    };
    uint64_t pc = registers->value[ARCH_PC];
    bool has_failed = registers->value[0] >= (uint64_t)-MAX_ERRNO;

    /* A call that is to be restarted has been wound back. One that has failed has lost x0. */
    if (registers->known != ALL_REGISTERS ||
        (memory_u32(memory, pc) != SVC &&
         (memory_u32(memory, pc - INSTRUCTION) != SVC || has_failed)))
        return false;
    memcpy(args, registers->value, ARGUMENTS * sizeof *args);
    return true;
}

void arch_set_arguments(struct registers *registers, const uint64_t args[6])
{
    for (unsigned i = 0; i < ARGUMENTS; i++)
        registers_set(registers, i, args[i]);
}

bool arch_is_generic_call(struct memory *memory, uint64_t pc)
{
    /* mov x6, x7; svc #0 */
    return memory_u32(memory, pc - 2 * INSTRUCTION) == 0xaa0703e6 &&
           memory_u32(memory, pc - INSTRUCTION) == SVC;
}

/* Only exec can change a process's instruction set. */
bool arch_is_foreign_call(struct memory *memory, uint64_t pc)
{
    (void)memory, (void)pc;
    return false;
}

/* There is no pause call, so libc polls nothing for ever. */
long arch_call_number(long number, const uint64_t args[6])
{
    return number == SYS_ppoll && !args[1] && !args[2] && !args[3] ? ARCH_CALL_PAUSE : number;
}

/* A call that failed with EINTR has that for its first argument, which then names no object. */
void arch_recall(struct memory *memory, const struct registers *registers, struct call *call)
{
    uint64_t pc = registers->value[ARCH_PC];
    bool wound_back = memory_u32(memory, pc) == SVC;
    bool interrupted =
        memory_u32(memory, pc - INSTRUCTION) == SVC && registers->value[0] == (uint64_t)-EINTR;

    if (call->status != CALL_FAULTED || !(wound_back || interrupted))
        return;
    memcpy(call->args, registers->value, sizeof call->args);
    call->status = CALL_BLOCKED;
    call->number = arch_call_number((long)registers->value[CALL_NUMBER], call->args);
    call->pc = wound_back ? pc + INSTRUCTION : pc;
}
