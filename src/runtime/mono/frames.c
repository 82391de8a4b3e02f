#include "runtime/mono/frames.h"

#include <search.h>

#include "base/alloc.h"
#include "runtime/metadata.h"
#include "runtime/mono/cfi.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"
#include "runtime/reader.h"

/* MonoWrapperType, as Mono's own traces spell it. */
static const char *const wrappers[METHOD_WRAPPER_MASK + 1] = {
    [1] = "delegate-invoke",
    [2] = "delegate-begin-invoke",
    [3] = "delegate-end-invoke",
    [4] = "runtime-invoke",
    [5] = "native-to-managed",
    [6] = "managed-to-native",
    [7] = "managed-to-managed",
    [8] = "remoting-invoke",
    [9] = "remoting-invoke-with-check",
    [10] = "xdomain-invoke",
    [11] = "xdomain-dispatch",
    [14] = "synchronized",
    [15] = "dynamic-method",
    [19] = "unbox",
    [25] = "alloc",
};

static uint64_t instruction_of(const struct site *site)
{
    return site->pc - site->is_return;
}

/* An epilogue leaves the frame whole until the return, where it is as it was on entry. */
static struct unwind_rule read_rule(void *context, const struct site *site)
{
    struct mono_methods *methods = context;
    struct memory *memory = methods->vm->memory;
    struct mono_method method;

    if (!mono_method_at(methods, instruction_of(site), &method))
        return (struct unwind_rule){ .kind = RULE_NONE };

    bool is_leaving = !site->is_return && arch_is_return(memory, site->pc);
    struct unwind_rule rule = mono_cfi_run(memory, method.unwind, method.unwind_size,
                                           is_leaving ? 0 : instruction_of(site) - method.start);
    rule.function_start = method.start;
    return rule;
}

/* Managed code records its frame pointer and stack pointer before it calls native code. */
static bool find_frame_pointer(void *context, uint64_t sp, uint64_t *fp)
{
    const struct mono_vm *vm = ((const struct mono_methods *)context)->vm;

    VEC_EACH (thread, &vm->threads) {
        uint64_t call = memory_u64(vm->memory, thread->last_call);

        if (memory_u64(vm->memory, call + LAST_CALL_SP) == sp)
            return memory_read(vm->memory, call + LAST_CALL_FP, fp, sizeof *fp);
    }
    return false;
}

void mono_frames_open(struct mono_frames *frames, const struct mono_vm *vm)
{
    *frames = (struct mono_frames){ .methods.vm = vm };
    vm->inspection->code->compiler =
        (struct compiler){ &frames->methods, read_rule, find_frame_pointer };
}

void mono_frames_clear(struct mono_frames *frames)
{
    mono_methods_clear(&frames->methods);
    assembly_lines_clear(&frames->lines);
    tdestroy(frames->named, free);
}

static unsigned wrapper_of(struct memory *memory, uint64_t method)
{
    return memory_u32(memory, method + METHOD_FLAGS) >> METHOD_WRAPPER_SHIFT & METHOD_WRAPPER_MASK;
}

static char *name_method(struct memory *memory, uint64_t method)
{
    AUTO_FREE char *class = mono_class_name(memory, memory_u64(memory, method + METHOD_CLASS));
    AUTO_FREE char *name = mono_string_at(memory, method + METHOD_NAME);
    unsigned wrapper = wrapper_of(memory, method);

    if (!class || !name)
        return NULL;
    return wrapper ? alloc_format("(wrapper %s) %s:%s", wrappers[wrapper] ?: "other", class, name)
                   : alloc_format("%s:%s", class, name);
}

static struct frame name_compiled(struct mono_frames *frames, const struct mono_method *code,
                                  uint64_t address)
{
    const struct inspection *inspection = frames->methods.vm->inspection;
    struct memory *memory = inspection->target->memory;
    struct catalog *catalog = inspection->snapshot->catalog;
    uint64_t subject = memory_u64(memory, code->entry + JIT_SUBJECT);
    struct frame frame = { .kind = FRAME_MANAGED, .in_runtime = true };

    if (memory_u32(memory, code->entry + JIT_FLAGS) & JIT_IS_TRAMPOLINE) {
        frame.function = catalog_string(catalog, "(trampoline)");
        return frame;
    }

    AUTO_FREE char *name = name_method(memory, subject);
    uint64_t image = memory_u64(memory, memory_u64(memory, subject + METHOD_CLASS) + CLASS_IMAGE);
    uint32_t il_offset;

    frame.function = catalog_string(catalog, name);
    frame.in_runtime = wrapper_of(memory, subject) || mono_image_is_installed(memory, image);
    if (name && !frame.in_runtime && mono_method_il_offset(memory, code, address, &il_offset)) {
        AUTO_FREE char *path = mono_image_path(memory, image);
        const struct assembly assembly = { path, memory_u64(memory, image + IMAGE_DATA),
                                           memory_u32(memory, image + IMAGE_SIZE) };

        assembly_lines_find(&frames->lines, inspection, assembly,
                            memory_u32(memory, subject + METHOD_TOKEN), il_offset, &frame);
    }
    return frame;
}

/* From the assembly's own tables, as Mono need not have loaded a precompiled method. */
static char *name_row(struct memory *memory, uint64_t image, uint32_t row)
{
    struct metadata metadata;

    if (!metadata_open(&metadata, memory, memory_u64(memory, image + IMAGE_DATA), false))
        return NULL;

    AUTO_FREE char *class =
        metadata_type_name(&metadata, metadata_method_type(&metadata, row), '/');
    AUTO_FREE char *name = metadata_method_name(&metadata, row);
    return class && name ? alloc_format("%s:%s", class, name) : NULL;
}

/* Wrappers and instances of generic methods have no row. They keep their symbols, if any. */
static struct frame name_precompiled(const struct mono_vm *vm, const struct mono_method *code,
                                     struct frame native)
{
    AUTO_FREE char *name = name_row(vm->memory, code->image, code->row);
    struct frame frame = native;

    if (name)
        frame =
            (struct frame){ .function = catalog_string(vm->inspection->snapshot->catalog, name) };
    frame.kind = FRAME_MANAGED;
    frame.in_runtime = mono_image_is_installed(vm->memory, code->image);
    return frame;
}

struct named_site {
    const struct site *site;
    struct frame frame;
};

static int compare_sites(const void *left, const void *right)
{
    const struct named_site *a = left, *b = right;

    return COMPARE((uintptr_t)a->site, (uintptr_t)b->site);
}

static struct frame name_site(struct mono_frames *frames, struct site *site)
{
    struct named_site *const *known =
        tfind(&(struct named_site){ .site = site }, &frames->named, compare_sites);
    if (known)
        return (*known)->frame;

    struct named_site *named = alloc_zeroed(1, sizeof *named);
    struct mono_method code;

    *named = (struct named_site){ site, code_frame(frames->methods.vm->inspection->code, site) };
    if (mono_method_at(&frames->methods, instruction_of(site), &code))
        named->frame = code.entry ? name_compiled(frames, &code, instruction_of(site))
                                  : name_precompiled(frames->methods.vm, &code, named->frame);
    alloc_checked(tsearch(named, &frames->named, compare_sites));
    return named->frame;
}

/* Puts the trace's frames in place of those of `stack` from `from` on. */
static const struct stack *name_trace(struct mono_frames *frames, const struct stack *stack,
                                      size_t from, const struct trace *trace)
{
    const struct inspection *inspection = frames->methods.vm->inspection;
    const struct stack kept = { stack->frames, from, trace->complete, trace->truncated };
    struct frame named[STACK_MAX_FRAMES];

    for (size_t i = 0; i < trace->count; i++) {
        named[i] = name_site(frames, trace->steps[i].site);
        named[i].guessed = trace->steps[i].guessed;
    }
    return reader_splice(inspection, &kept, from, from, named, trace->count);
}

/* A sleeping thread's latest call out of managed code. All zeroes if it has made none. */
static struct position read_last_call(const struct mono_vm *vm, const struct thread *thread)
{
    VEC_EACH (known, &vm->threads) {
        if (known->thread != thread || !thread_is_asleep(thread))
            continue;

        uint64_t call = memory_u64(vm->memory, known->last_call);
        uint64_t sp = memory_u64(vm->memory, call + LAST_CALL_SP);
        if (!sp || memory_u64(vm->memory, call + LAST_CALL_PREVIOUS) & LAST_CALL_OTHER_KINDS)
            break;
        return (struct position){ memory_u64(vm->memory, sp - WORD) - 1, sp,
                                  memory_u64(vm->memory, call + LAST_CALL_FP) };
    }
    return (struct position){ 0 };
}

/*
 * Native code without tables, or Mono's handler of faults, can lead the unwinder astray before it
 * reaches managed code. The rest of the stack then starts at the thread's last call.
 */
static void resume_at_last_call(struct mono_frames *frames, struct thread *thread,
                                const struct trace *trace)
{
    const struct inspection *inspection = frames->methods.vm->inspection;
    const struct position call = read_last_call(frames->methods.vm, thread);
    size_t inner = 0;

    while (inner < trace->count && trace->steps[inner].registers.value[ARCH_SP] < call.sp)
        inner++;
    if (inner == 0 || trace->truncated || (inner < trace->count && !trace->steps[inner].guessed))
        return;

    AUTO_FREE struct trace *rest = alloc_zeroed(1, sizeof *rest);
    unwind_trace_from(inspection->code, call, rest);
    if (rest->complete && reader_is_still(inspection->target, thread))
        thread->stack = name_trace(frames, thread->stack, inner, rest);
}

void mono_frames_name(struct mono_frames *frames, struct thread *thread, const struct trace *trace)
{
    thread->stack = name_trace(frames, thread->stack, 0, trace);
    resume_at_last_call(frames, thread, trace);
}

/* The outermost managed step, if it is the wrapper through which the runtime calls Finalize. */
static const struct step *find_finalizer_call(struct mono_frames *frames, const struct trace *trace)
{
    struct memory *memory = frames->methods.vm->memory;
    struct mono_method code;

    for (size_t i = trace->count; i-- > 0;) {
        if (trace->steps[i].guessed ||
            !mono_method_at(&frames->methods, instruction_of(trace->steps[i].site), &code))
            continue;

        uint64_t method = memory_u64(memory, code.entry + JIT_SUBJECT);
        return mono_string_is(memory, method + METHOD_NAME, "runtime_invoke_virtual_void__this__")
                   ? &trace->steps[i]
                   : NULL;
    }
    return NULL;
}

/* The wrapper's caller needs the object afterwards, and so has it in a preserved register. */
char *mono_frames_finalized(struct mono_frames *frames, const struct trace *trace)
{
    const struct mono_vm *vm = frames->methods.vm;
    const struct step *call = find_finalizer_call(frames, trace);
    uint64_t found = 0;

    if (!call || call + 1 == trace->steps + trace->count)
        return NULL;
    for (unsigned number = 0; number < ARCH_REGISTERS; number++) {
        uint64_t object = call[1].registers.value[number];
        uint64_t class = mono_class_of(vm->memory, object);

        if (!registers_have(&call[1].registers, number) || !mono_vm_domain_of(vm, object) ||
            !(memory_u32(vm->memory, class + CLASS_FLAGS) & CLASS_HAS_FINALIZER))
            continue;
        if (found && found != class)
            return NULL;
        found = class;
    }
    return found ? mono_class_name(vm->memory, found) : NULL;
}
