#include "stack/foresee.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "stack/exports.h"
#include "stack/x86.h"

#define MOST_STEPS 20000
#define MOST_STORES 48
#define CALLEE_SAVED (1U << 3 | 1U << X86_RSP | 1U << X86_RBP | 0xfU << 12)

/* Sets of conditions, with a bit for each by its number in an opcode. */
#define ALL_CONDITIONS 0xffff
#define ZERO_AND_SIGN 0x0330

#define EXITS "exit|_exit|_Exit|__GI_exit|__GI__exit"
#define CRASHES "__stack_chk_fail*|__assert_fail|abort|*_FatalError*"

struct value {
    uint64_t bits, is_known;
};

/* It has no padding, so that it can be hashed. */
struct machine {
    uint64_t pc;
    struct value registers[X86_REGISTERS];
    struct value conditions; /* those that hold, and those that are known */
    uint64_t store_count;
    struct store {
        uint64_t address, width;
        struct value value;
    } stores[MOST_STORES];
};

struct play {
    struct code *code;
    struct memory *memory;
    enum foresee_goal goal;
    VEC(struct machine) paths; /* that have yet to be followed */
    VEC(uint64_t) seen;        /* hashes of the machine at jumps */
    int status;
    bool has_failed;
};

static const struct value unknown;

static struct value known(uint64_t bits, unsigned width)
{
    return (struct value){ width < WORD ? bits & ((UINT64_C(1) << 8 * width) - 1) : bits, true };
}

static struct value locate(const struct machine *machine, const struct x86_operand *operand)
{
    const struct value zero = known(0, WORD);

    if (operand->kind != X86_MEMORY)
        return unknown;

    struct value base = operand->base < X86_REGISTERS ? machine->registers[operand->base] : zero;
    struct value index = operand->index < X86_REGISTERS ? machine->registers[operand->index] : zero;
    return base.is_known && index.is_known
               ? known(base.bits + index.bits * operand->scale + operand->value, WORD)
               : unknown;
}

static bool overlaps(const struct store *store, uint64_t address, unsigned width)
{
    return address - store->address < store->width || store->address - address < width;
}

static struct value load(const struct play *play, const struct machine *machine, uint64_t address,
                         unsigned width)
{
    uint64_t bits = 0;

    for (size_t i = machine->store_count; i-- > 0;) {
        const struct store *store = &machine->stores[i];

        if (overlaps(store, address, width))
            return store->address == address && store->width >= width && store->value.is_known
                       ? known(store->value.bits, width)
                       : unknown;
    }
    return width <= WORD && memory_read(play->memory, address, &bits, width) ? known(bits, width)
                                                                             : unknown;
}

static struct value get(const struct play *play, const struct machine *machine,
                        const struct x86_operand *operand, unsigned width)
{
    struct value address = locate(machine, operand);

    if (operand->kind == X86_CONSTANT)
        return known(operand->value, width);
    if (operand->kind == X86_REGISTER && machine->registers[operand->base].is_known)
        return known(machine->registers[operand->base].bits, width);
    return address.is_known ? load(play, machine, address.bits, width) : unknown;
}

/* An earlier store to the same place is dropped, so that a loop comes back to the same state. */
static void store(struct play *play, struct machine *machine, struct store latest)
{
    size_t kept = 0;

    for (size_t i = 0; i < machine->store_count; i++) {
        if (machine->stores[i].address != latest.address || machine->stores[i].width > latest.width)
            machine->stores[kept++] = machine->stores[i];
    }
    play->has_failed |= kept == MOST_STORES;
    if (kept < MOST_STORES)
        machine->stores[kept++] = latest;
    machine->store_count = kept;
}

/* A store through an unknown pointer is taken not to reach the frame's own variables. */
static void put(struct play *play, struct machine *machine, const struct x86_operand *operand,
                unsigned width, struct value value)
{
    struct value address = locate(machine, operand);

    value = value.is_known ? known(value.bits, width) : unknown;
    if (operand->kind == X86_REGISTER || operand->kind == X86_HIGH_BYTE)
        machine->registers[operand->base] = width >= 4 ? value : unknown;
    else if (address.is_known)
        store(play, machine, (struct store){ address.bits, width, value });
}

/* The flags after left - right. Parity, which only floating point needs, is taken for odd. */
static struct value compare(struct value left, struct value right, unsigned width)
{
    uint64_t top = UINT64_C(1) << (8 * width - 1),
             result = known(left.bits - right.bits, width).bits;
    bool is_below = left.bits < right.bits, is_zero = result == 0, is_negative = result & top;
    bool overflows = (left.bits ^ right.bits) & (left.bits ^ result) & top;
    bool is_less = is_negative != overflows;
    const bool holds[] = { overflows,   is_below, is_zero, is_below || is_zero,
                           is_negative, false,    is_less, is_less || is_zero };
    uint64_t conditions = 0;

    for (size_t i = 0; i < ARRAY_COUNT(holds); i++)
        conditions |= UINT64_C(1) << (2 * i + !holds[i]);
    return left.is_known && right.is_known ? (struct value){ conditions, ALL_CONDITIONS } : unknown;
}

static bool is_register(const struct x86_operand *operand, unsigned number)
{
    return operand->kind == X86_REGISTER && operand->base == number;
}

/*
 * After the first jump, only the stack pointer is kept through sums. A counter would make every
 * turn of a loop new.
 */
static struct value calculate(const struct play *play, const struct x86_instruction *instruction,
                              struct value to, struct value from)
{
    bool is_kept = to.is_known && from.is_known &&
                   (play->seen.count == 0 || is_register(&instruction->to, X86_RSP));

    if (instruction->operation == X86_XOR && instruction->to.kind == X86_REGISTER &&
        is_register(&instruction->from, instruction->to.base))
        return known(0, WORD);
    if (is_kept && instruction->operation == X86_ADD)
        return known(to.bits + from.bits, instruction->width);
    if (is_kept && instruction->operation == X86_SUBTRACT)
        return known(to.bits - from.bits, instruction->width);
    return unknown;
}

static void move_stack(struct machine *machine, int64_t distance)
{
    struct value *sp = &machine->registers[X86_RSP];

    sp->bits += sp->is_known ? (uint64_t)distance : 0;
}

static void pop(struct play *play, struct machine *machine, const struct x86_operand *to)
{
    struct value sp = machine->registers[X86_RSP];

    put(play, machine, to, WORD, sp.is_known ? load(play, machine, sp.bits, WORD) : unknown);
    move_stack(machine, WORD);
}

/* The name of the symbol that a call through a table leads to, which may have yet to be bound. */
static char *name_import(const struct play *play, const struct x86_operand *slot)
{
    const struct image *image = slot->kind == X86_MEMORY && slot->base == X86_NO_REGISTER
                                    ? images_at(&play->code->images, slot->value)
                                    : NULL;

    return image ? exports_name_slot(play->memory, image, slot->value) : NULL;
}

/* The caller owns the result, which may be NULL. */
static char *name_callee(const struct play *play, const struct x86_operand *target)
{
    if (target->kind != X86_CONSTANT)
        return name_import(play, target);

    struct x86_instruction first = x86_decode(play->memory, target->value);
    if (first.operation == X86_NOTHING)
        first = x86_decode(play->memory, first.next);
    return (first.operation == X86_JUMP ? name_import(play, &first.from) : NULL)
               ?: alloc_string_or_null(
                      code_frame(play->code, code_site(play->code, target->value, false)).function);
}

static void conclude(struct play *play, struct value status)
{
    int low = (int)(status.bits & 0xff);

    play->has_failed |= !status.is_known || (play->status != NO_EXIT_STATUS && play->status != low);
    play->status = low;
}

/* False if the call cannot return, since it is the last thing in its function. */
static bool return_from_call(const struct play *play, struct machine *machine)
{
    for (unsigned i = 0; i < X86_REGISTERS; i++)
        machine->registers[i] = CALLEE_SAVED >> i & 1 ? machine->registers[i] : unknown;
    machine->conditions = unknown;

    const struct unwind_rule *before = &code_site(play->code, machine->pc, true)->rule;
    const struct unwind_rule *after = &code_site(play->code, machine->pc, false)->rule;
    return before->function_start == after->function_start;
}

static bool call(struct play *play, struct machine *machine, const struct x86_operand *target)
{
    AUTO_FREE char *name = name_callee(play, target);

    if (text_matches(name, EXITS))
        conclude(play, machine->registers[X86_RDI]);
    return !text_matches(name, EXITS "|" CRASHES) && return_from_call(play, machine);
}

static void jump(struct play *play, struct machine machine, const struct x86_operand *target)
{
    play->has_failed |= target->kind != X86_CONSTANT;
    machine.pc = target->value;

    uint64_t hash =
        hash_bytes(HASH_START, &machine,
                   offsetof(struct machine, stores) + machine.store_count * sizeof *machine.stores);
    VEC_EACH (seen, &play->seen) {
        if (*seen == hash)
            return;
    }
    VEC_PUSH(&play->seen, hash);
    VEC_PUSH(&play->paths, machine);
}

/* False if this path ends with the instruction. */
static bool execute(struct play *play, struct machine *machine, const struct x86_instruction *it)
{
    static const struct x86_operand top = { X86_MEMORY, X86_RSP, X86_NO_REGISTER, 0, 0 };
    static const struct x86_operand rbp = { X86_REGISTER, .base = X86_RBP };
    struct value to = get(play, machine, &it->to, it->width);
    struct value from = get(play, machine, &it->from, it->width);
    bool is_decided = machine->conditions.is_known >> it->condition & 1;
    bool holds = machine->conditions.bits >> it->condition & 1;

    machine->pc = it->next;
    switch (it->operation) {
    case X86_NOTHING:
        return true;
    case X86_MOVE:
        put(play, machine, &it->to, it->width, from);
        return true;
    case X86_MOVE_IF:
        put(play, machine, &it->to, it->width, !is_decided ? unknown : holds ? from : to);
        return true;
    case X86_ADDRESS:
        put(play, machine, &it->to, it->width,
            it->from.base == it->to.base ? unknown : locate(machine, &it->from));
        return true;
    case X86_COMPARE:
        machine->conditions = compare(to, from, it->width);
        return true;
    case X86_TEST:
        machine->conditions =
            compare(to.is_known && from.is_known ? known(to.bits & from.bits, WORD) : unknown,
                    known(0, WORD), it->width);
        return true;
    case X86_EXCHANGE:
    case X86_ADD:
    case X86_SUBTRACT:
    case X86_XOR:
    case X86_SPOIL:
        to = calculate(play, it, to, from);
        put(play, machine, &it->to, it->width, to);
        if (it->operation == X86_EXCHANGE)
            machine->registers[X86_RAX] = machine->registers[it->from.base] = unknown;
        machine->conditions = compare(to, known(0, WORD), it->width);
        machine->conditions.is_known &= ZERO_AND_SIGN;
        return true;
    case X86_PUSH:
        move_stack(machine, -(int64_t)WORD);
        put(play, machine, &top, WORD, from);
        return true;
    case X86_POP:
        pop(play, machine, &it->to);
        return true;
    case X86_LEAVE:
        machine->registers[X86_RSP] = machine->registers[X86_RBP];
        pop(play, machine, &rbp);
        return true;
    case X86_CALL:
        return call(play, machine, &it->from);
    case X86_JUMP_IF:
        if (!is_decided || holds)
            jump(play, *machine, &it->from);
        return !is_decided || !holds;
    case X86_JUMP:
        jump(play, *machine, &it->from);
        return false;
    case X86_RETURN:
        conclude(play, play->goal == FORESEE_RESULT ? machine->registers[X86_RAX] : unknown);
        return false;
    case X86_TRAP:
        return false;
    case X86_UNKNOWN:
        break;
    }
    play->has_failed = true;
    return false;
}

static struct machine take_registers(const struct registers *registers)
{
    static const unsigned dwarf[X86_REGISTERS] = { 0, 2, 1,  3,  7,  6,  4,  5,
                                                   8, 9, 10, 11, 12, 13, 14, 15 };
    struct machine machine = { .pc = registers->value[ARCH_PC] };

    for (size_t i = 0; i < X86_REGISTERS; i++) {
        if (registers_have(registers, dwarf[i]))
            machine.registers[i] = known(registers->value[dwarf[i]], WORD);
    }
    return machine;
}

int foresee_status(struct code *code, const struct trace *trace, size_t frame,
                   enum foresee_goal goal)
{
    /* A guess that has led all the way to the thread's start was right. */
    if (!ARCH_IS_X86_64 || frame >= trace->count || !trace->steps[frame].site->is_return ||
        (trace->steps[frame].guessed && !trace->complete))
        return NO_EXIT_STATUS;

    struct play play = { code, code->target->memory, goal, .status = NO_EXIT_STATUS };
    struct machine machine = take_registers(&trace->steps[frame].registers);
    bool goes_on = return_from_call(&play, &machine);

    machine.registers[X86_RAX] = known(0, WORD);
    for (int steps = 0; !play.has_failed && (goes_on || play.paths.count); steps++) {
        if (!goes_on)
            machine = play.paths.items[--play.paths.count];

        struct x86_instruction instruction = x86_decode(play.memory, machine.pc);
        goes_on = execute(&play, &machine, &instruction);
        play.has_failed |= steps == MOST_STEPS;
    }
    VEC_FREE(&play.paths);
    VEC_FREE(&play.seen);
    return play.has_failed ? NO_EXIT_STATUS : play.status;
}
