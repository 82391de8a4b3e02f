#include "runtime/dotnet/walk.h"

#include "base/alloc.h"
#include "runtime/dotnet/names.h"
#include "runtime/reader.h"

#define MAX_RECORDS 1024
#define NO_RECORD UINT64_MAX

/* Managed code has the UNWIND_INFO of Windows for x64, which has its own numbers for registers. */
#define UNWIND_RBP 5

enum operation {
    PUSH = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME = 3,
    SAVE = 4,
    SAVE_VECTOR = 8,
    SET_FRAME_LARGE = 11,
};

struct unwind_info {
    uint8_t version, prologue_size, count;
    uint8_t frame;                 /* its register, and above that its offset in 16s */
    uint16_t codes[UINT8_MAX + 2]; /* with room for the operands of a last one */
};

static bool read_exit(const struct clr *clr, uint64_t record, struct position *at)
{
    uint64_t kind = memory_u64(clr->target->memory, record);

    if (kind == clr->facts[CLR_INLINED_CALL]) {
        *at =
            (struct position){ clr_u64(clr, record, CLR_CALL_PC), clr_u64(clr, record, CLR_CALL_SP),
                               clr_u64(clr, record, CLR_CALL_FP) };
        return at->pc != 0; /* otherwise the call is over */
    }
    if (kind != clr->facts[CLR_PRESTUB_CALL] && kind != clr->facts[CLR_DISPATCH_CALL] &&
        kind != clr->facts[CLR_EXTERNAL_CALL] && kind != clr->facts[CLR_HELPER_CALL])
        return false;

    uint64_t block = clr_u64(clr, record, CLR_FRAME_TRANSITION);
    *at = (struct position){
        clr_u64(clr, block, CLR_TRANSITION_PC),
        block + clr->facts[CLR_TRANSITION_SIZE],
        clr_u64(clr, block + clr->facts[CLR_TRANSITION_REGISTERS], CLR_REGISTERS_FP),
    };
    return true;
}

bool clr_find_exit(const struct clr *clr, uint64_t thread, uint64_t sp, struct position *at)
{
    uint64_t record = clr_u64(clr, thread, CLR_THREAD_FRAME);
    struct clr_function function;

    for (int i = 0; record && record != NO_RECORD && i < MAX_RECORDS; i++) {
        if (read_exit(clr, record, at) && at->sp >= sp &&
            clr_find_function(clr, at->pc - 1, &function))
            return true;
        record = clr_u64(clr, record, CLR_FRAME_NEXT);
    }
    return false;
}

/* Undoes a whole prologue, which is right at every call. False for an operation that is not known.
 */
static bool undo_prologue(struct memory *memory, const struct unwind_info *info,
                          struct position *at)
{
    for (const uint16_t *code = info->codes; code < info->codes + info->count; code++) {
        uint64_t operand = *code >> 12, near = code[1], far = near | (uint64_t)code[2] << 16;

        switch (*code >> 8 & 0xf) {
        case PUSH:
            if (operand == UNWIND_RBP)
                at->fp = memory_u64(memory, at->sp);
            at->sp += WORD;
            break;
        case ALLOCATE_LARGE:
            at->sp += operand ? far : near * WORD;
            code += operand ? 2 : 1;
            break;
        case ALLOCATE_SMALL:
            at->sp += (operand + 1) * WORD;
            break;
        case SET_FRAME:
            at->sp = at->fp - (uint64_t)(info->frame >> 4) * 16;
            break;
        case SET_FRAME_LARGE:
            at->sp = at->fp - far * 16;
            code += 2;
            break;
        case SAVE:
            if (operand == UNWIND_RBP)
                at->fp = memory_item(memory, at->sp, near);
            code++;
            break;
        case SAVE_VECTOR:
            code++;
            break;
        default:
            return false;
        }
    }
    return true;
}

bool clr_step(const struct clr *clr, struct position *at, struct clr_function *left)
{
    struct memory *memory = clr->target->memory;
    struct position caller = *at;
    struct unwind_info info = { 0 };
    const size_t head = offsetof(struct unwind_info, codes);

    if (!clr_find_function(clr, at->pc - 1, left))
        return false;
    if (memory_read(memory, left->unwind_info, &info, head) &&
        memory_read(memory, left->unwind_info + head, info.codes,
                    info.count * sizeof *info.codes) &&
        undo_prologue(memory, &info, &caller) && caller.sp >= at->sp)
        *at = (struct position){ memory_u64(memory, caller.sp), caller.sp + WORD, caller.fp };
    else
        *at = (struct position){ 0, at->sp + WORD, 0 };
    return left->method != 0;
}

/* Native unwinding only guesses its way through managed code, so it starts anew after each run. */
const struct stack *clr_name_stack(const struct clr *clr, const struct inspection *inspection,
                                   uint64_t thread, const struct stack *native,
                                   const struct trace *trace)
{
    AUTO_FREE struct trace *resumed = alloc_zeroed(1, sizeof *resumed);
    struct frame frames[2 * STACK_MAX_FRAMES];
    struct position at;
    size_t count = 0;

    while (count < STACK_MAX_FRAMES && trace->count > 0 &&
           clr_find_exit(clr, thread, trace->steps[0].registers.value[ARCH_SP], &at)) {
        for (size_t i = 0; i < trace->count && trace->steps[i].registers.value[ARCH_SP] < at.sp;
             i++)
            frames[count++] = native->frames[i];
        for (struct clr_function left; count < ARRAY_COUNT(frames) && clr_step(clr, &at, &left);)
            frames[count++] = clr_function_frame(clr, inspection, &left);

        /* Each round must end further up the stack. */
        if (at.sp <= trace->steps[0].registers.value[ARCH_SP] || !at.pc)
            return reader_splice(inspection, &(struct stack){ 0 }, 0, 0, frames, count);
        unwind_trace_from(inspection->code, at, resumed);
        trace = resumed;
        native = unwind_name(inspection->code, trace);
    }
    return reader_splice(inspection, native, 0, 0, frames, count);
}

const struct stack *clr_name_steps(const struct clr *clr, const struct inspection *inspection,
                                   const struct stack *native, const struct trace *trace)
{
    struct frame frames[STACK_MAX_FRAMES];

    for (size_t i = 0; i < trace->count; i++) {
        const struct site *site = trace->steps[i].site;
        struct clr_function function;

        frames[i] = native->frames[i];
        if (clr_find_function(clr, site->pc - site->is_return, &function)) {
            frames[i] = clr_function_frame(clr, inspection, &function);
            frames[i].guessed = native->frames[i].guessed;
        }
    }
    return reader_splice(inspection, native, 0, native->count, frames, trace->count);
}
