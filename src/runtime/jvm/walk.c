#include "runtime/jvm/walk.h"

#include "base/text.h"
#include "runtime/jvm/compiled.h"

#define MAX_STUBS 16

/* In words from a frame pointer. The tables have none of these in every version. */
enum slot {
    SLOT_CALLER_SP_AT_CALL = 2,
    SLOT_RETURN = 1,
    SLOT_CALLER_FP = 0,
    SLOT_CALLER_SP = -1, /* before the interpreter made room for local variables */
    SLOT_METHOD = -3,
};

static uint64_t slot_at(uint64_t fp, int64_t slot)
{
    return fp + (uint64_t)slot * WORD;
}

static uint64_t read_slot(const struct vm *vm, uint64_t fp, int64_t slot)
{
    return memory_u64(vm->memory, slot_at(fp, slot));
}

static struct position caller_of(const struct vm *vm, uint64_t fp)
{
    return (struct position){ .pc = read_slot(vm, fp, SLOT_RETURN),
                              .sp = slot_at(fp, SLOT_CALLER_SP_AT_CALL),
                              .fp = read_slot(vm, fp, SLOT_CALLER_FP) };
}

static struct position read_anchor(const struct vm *vm, uint64_t anchor)
{
    uint64_t sp = vm_word(vm, anchor, VM_ANCHOR_SP);

    return (struct position){
        .pc = vm_word(vm, anchor, VM_ANCHOR_PC) ?: memory_u64(vm->memory, sp - WORD),
        .sp = sp,
        .fp = vm_word(vm, anchor, VM_ANCHOR_FP),
    };
}

struct position walk_anchor(const struct vm *vm, uint64_t thread)
{
    return read_anchor(vm, thread + vm->value[VM_THREAD_ANCHOR]);
}

static bool add_call(struct walk *walk, struct java_call call)
{
    if (walk->count == STACK_MAX_FRAMES)
        return false;
    walk->calls[walk->count++] = call;
    return true;
}

static bool add_method(struct walk *walk, struct method *method, uint64_t index, bool inlined)
{
    return method && (method->is_native || index < method->length) &&
           add_call(walk, (struct java_call){ method, (uint32_t)index, .inlined = inlined });
}

/* Each of these adds the calls of one frame and moves to its caller, or returns false. */

static bool leave_entry(const struct vm *vm, struct position *at, struct walk *walk)
{
    uint64_t wrapper = read_slot(vm, at->fp, (int64_t)vm->value[VM_FRAME_WRAPPER]);

    if (wrapper <= at->fp || !add_call(walk, (struct java_call){ .native = caller_of(vm, at->fp) }))
        return false;
    *at = read_anchor(vm, wrapper + vm->value[VM_WRAPPER_ANCHOR]);
    walk->complete = at->sp == 0;
    return !walk->complete;
}

static bool leave_interpreted(struct vm *vm, struct position *at, struct walk *walk)
{
    uint64_t fp = at->fp;
    struct method *method = method_at(vm, read_slot(vm, fp, SLOT_METHOD));
    uint64_t bytecode = read_slot(vm, fp, ARCH_HOTSPOT_BYTECODE_SLOT(vm->version));

    if (fp < at->sp || !method || !add_method(walk, method, bytecode - method->bytecodes, false))
        return false;

    /* Since Java 21 this slot counts words from the frame pointer. */
    uint64_t locals = read_slot(vm, fp, ARCH_HOTSPOT_BYTECODE_SLOT(vm->version) + 1);
    walk->calls[walk->count - 1].locals = locals < fp ? fp + locals * WORD : locals;
    *at = caller_of(vm, fp);
    at->sp = read_slot(vm, fp, SLOT_CALLER_SP);
    return true;
}

static bool add_scopes(struct vm *vm, uint64_t blob, struct position at, bool is_interrupted,
                       struct walk *walk)
{
    struct method *outermost = method_at(vm, compiled_method(vm, blob));

    if (!outermost || outermost->is_native)
        return add_method(walk, outermost, 0, false);

    struct scope scope = { .caller = compiled_find_scope(vm, blob, at.pc, at.sp, is_interrupted) };
    size_t before = walk->count;
    bool is_read = scope.caller != 0;

    while (is_read && scope.caller) {
        scope = compiled_read_scope(vm, blob, scope.caller);
        is_read = add_method(walk, method_at(vm, scope.method), scope.index, scope.caller != 0);
    }
    if (is_read ? scope.method == outermost->address : walk->count == STACK_MAX_FRAMES)
        return is_read;

    /* Past its last place, all that is known of an interrupted frame is its method. */
    walk->count = before;
    return is_interrupted &&
           add_call(walk, (struct java_call){ outermost, .index = METHOD_NO_INDEX });
}

static bool leave_compiled(struct vm *vm, struct position *at, bool is_interrupted,
                           struct walk *walk)
{
    uint64_t blob = compiled_blob(vm, at->pc);
    int32_t words = blob ? (int32_t)vm_int(vm, blob, VM_BLOB_FRAME_WORDS) : 0;

    if (words <= 0 ||
        (compiled_method(vm, blob) && !add_scopes(vm, blob, *at, is_interrupted, walk)))
        return false;
    *at = caller_of(vm, slot_at(at->sp, words - SLOT_CALLER_SP_AT_CALL));
    return true;
}

void walk_from(struct vm *vm, struct position start, bool is_interrupted, struct walk *walk)
{
    uint64_t queue = vm_word(vm, 0, VM_INTERPRETER), entry = vm_word(vm, 0, VM_CALL_STUB_RETURN);
    uint64_t interpreter = vm_word(vm, queue, VM_QUEUE_BUFFER);
    uint64_t interpreter_size = vm_int(vm, queue, VM_QUEUE_LIMIT);
    struct position at = start;
    bool goes_on = at.sp != 0;

    walk->count = 0;
    walk->complete = false;
    for (size_t frames = 0; goes_on && frames < walk->count + MAX_STUBS; frames++) {
        uint64_t sp = at.sp;

        if (at.pc == entry)
            goes_on = leave_entry(vm, &at, walk);
        else if (at.pc - interpreter < interpreter_size)
            goes_on = leave_interpreted(vm, &at, walk);
        else
            goes_on = leave_compiled(vm, &at, is_interrupted && frames == 0, walk);
        goes_on &= at.sp > sp;
    }
}

bool walk_thread_is_in(struct vm *vm, uint64_t thread, const char *functions)
{
    struct walk walk;

    walk_from(vm, walk_anchor(vm, thread), false, &walk);
    for (size_t i = 0; i < walk.count; i++) {
        if (walk.calls[i].method && text_matches(walk.calls[i].method->function, functions))
            return true;
    }
    return false;
}
