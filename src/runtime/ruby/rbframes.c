#include "runtime/ruby/rbframes.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

#define STACK_WORDS 8192
#define MAX_STEPS 8192
#define MAX_NESTING 64

#define BUILT_IN_FILES "<internal:*"
#define LIBRARY_FILES BUILT_IN_FILES "|(eval*|" RUBY_FOLDERS

/* These have been the same since 2.6. */
enum {
    CODE_BODY = 16,
    BODY_SIZE = 4,
    BODY_INSTRUCTIONS = 8,
    BODY_PATH = 64,
    BODY_LABEL = 80,
    LINES_COUNT = 16,
    LINES_INDEX = 24,
    METHOD_DEFINITION = 16,
    METHOD_NAME = 24,
    METHOD_OWNER = 32,
    DEFINITION_NAME = 32,
    SPECIAL_METHOD = 8,
};

enum {
    BODY_OF_RESCUE = 4,
    BODY_OF_ENSURE = 5,
    CALL_KIND_MASK = 0x7fff0001,
    CALL_OF_NATIVE = 0x55550001,
    CALL_IS_DUMMY = 0x79990001,
    CALL_IS_OUTER = 2, /* it is no block */
    CALL_HAS_NO_CODE = 0x80,
    POINTER_TAGS = 3,
};

/* A context's innermost handler for exceptions is on the stack of the thread that runs it. */
static bool try_context(struct rbcontext *context, const struct ruby *ruby, uint64_t address,
                        uint64_t sp, uint64_t stack_end)
{
    struct {
        uint64_t stack, words, call, handler;
    } head;

    if (!memory_read(ruby->memory, address, &head, sizeof head) || head.handler < sp ||
        head.handler >= stack_end || head.words > UINT32_MAX)
        return false;
    *context = (struct rbcontext){
        .stack = head.stack,
        .end = head.stack + head.words * WORD,
        .call = head.call,
        .fiber = memory_item(ruby->memory, address + ruby->layout->context_fiber, 0),
        .thread = memory_item(ruby->memory, address + ruby->layout->context_fiber, 1),
    };
    return context->thread && context->call > context->stack && context->call < context->end &&
           (context->end - context->call) % ruby->layout->frame_size == 0;
}

/* The lists of threads move with each build's options, but the interpreter is passed its context.
 */
bool rbcontext_find(struct rbcontext *context, const struct ruby *ruby, uint64_t sp)
{
    const struct maps *maps = &ruby->target->maps;
    const struct mapping *stack = maps_at(maps, sp);

    if (!stack || !ruby->layout)
        return false;

    uint64_t end = MIN(stack->end, sp + STACK_WORDS * WORD);
    for (uint64_t slot = roundup(sp, WORD); slot < end; slot += WORD) {
        uint64_t word = memory_u64(ruby->memory, slot);
        const struct mapping *heap = maps_at(maps, word);

        if (heap && heap != stack && heap->writable && !heap->inode &&
            try_context(context, ruby, word, sp, stack->end))
            return true;
    }
    return false;
}

/* How many entries begin at or before a position. The index is a bitmap with running counts. */
static uint64_t rank_of(struct memory *memory, uint64_t index, uint64_t position)
{
    enum {
        DIRECT_WORDS = 6,
        PER_DIRECT_WORD = 9,
        DIRECT_BITS = 7,
        COUNT_BITS = 9,
        BLOCK_WORDS = 8,
    };
    struct {
        uint32_t rank;
        uint64_t counts, bits[BLOCK_WORDS];
    } block;

    if (position / PER_DIRECT_WORD < DIRECT_WORDS)
        return (memory_item(memory, index, position / PER_DIRECT_WORD) >>
                position % PER_DIRECT_WORD * DIRECT_BITS) %
               (1 << DIRECT_BITS);
    position -= (uint64_t)DIRECT_WORDS * PER_DIRECT_WORD;

    uint64_t word = position / 64 % BLOCK_WORDS;
    if (!memory_read(memory,
                     index + DIRECT_WORDS * WORD + position / 64 / BLOCK_WORDS * sizeof block,
                     &block, sizeof block))
        return 0;
    return block.rank + (word ? (block.counts >> (word - 1) * COUNT_BITS) % (1 << COUNT_BITS) : 0) +
           (uint64_t)__builtin_popcountll(block.bits[word] << (63 - position % 64));
}

static bool read_line(const struct ruby *ruby, const struct rbcall *call, unsigned *line)
{
    struct memory *memory = ruby->memory;
    uint64_t body = memory_u64(memory, call->code + CODE_BODY);
    uint64_t lines = body + ruby->layout->code_lines;
    uint64_t next = (call->pc - memory_u64(memory, body + BODY_INSTRUCTIONS)) / WORD;
    uint64_t count = memory_u32(memory, lines + LINES_COUNT);

    if (next > memory_u32(memory, body + BODY_SIZE))
        return false;

    uint64_t rank =
        count > 1 ? rank_of(memory, memory_u64(memory, lines + LINES_INDEX), next - (next > 0)) : 1;
    int32_t number = (int32_t)memory_u32(memory, memory_u64(memory, lines) +
                                                     (rank - 1) * ruby->layout->line_size);
    *line = (unsigned)MAX(number, 0);
    return rank - 1 < count;
}

struct frame rbframes_describe(const struct ruby *ruby, uint64_t code)
{
    uint64_t body = memory_u64(ruby->memory, code + CODE_BODY);
    uint64_t path = memory_u64(ruby->memory, body + BODY_PATH);
    struct rbarray paths = rbobject_array(ruby, path); /* as it was given, and resolved */
    struct frame frame = { .kind = FRAME_MANAGED };

    if (rbobject_type(ruby, code) != RB_CODE)
        return frame;
    frame.function = rbobject_string(ruby, memory_u64(ruby->memory, body + BODY_LABEL));
    frame.file = paths.count ? rbobject_string(ruby, memory_item(ruby->memory, paths.items, 1))
                                   ?: rbobject_string(ruby, memory_u64(ruby->memory, paths.items))
                             : rbobject_string(ruby, path);
    frame.in_runtime = text_matches(frame.file, LIBRARY_FILES);
    return frame;
}

/* The method that is called, or in which the block was written; or 0. */
static uint64_t find_method(const struct ruby *ruby, uint64_t environment)
{
    for (int i = 0; i < MAX_NESTING; i++) {
        struct {
            uint64_t method, outer, flags;
        } head;

        if (!memory_read(ruby->memory, environment - 2 * WORD, &head, sizeof head))
            break;
        if (rbobject_type(ruby, head.method) == RB_SPECIAL_VARIABLES)
            head.method = memory_u64(ruby->memory, head.method + SPECIAL_METHOD);
        if (rbobject_type(ruby, head.method) == RB_METHOD)
            return head.method;
        if (head.flags & CALL_IS_OUTER)
            break;
        environment = head.outer & ~(uint64_t)POINTER_TAGS;
    }
    return 0;
}

static const char *name_method(struct ruby *ruby, uint64_t method)
{
    return method ? rbobject_id_name(ruby, memory_u64(ruby->memory, method + METHOD_NAME)) : NULL;
}

/* Puts the class before the method's name, with which the label ends. */
static const char *qualify(struct ruby *ruby, const struct rbcall *call, uint64_t method,
                           const char *label)
{
    const char *name = name_method(ruby, method);
    uint64_t definition = memory_u64(ruby->memory, method + METHOD_DEFINITION);
    uint64_t owner = memory_u64(ruby->memory, method + METHOD_OWNER);
    bool is_singleton = rbobject_is_singleton(ruby, owner);

    /* It was called by an alias. */
    if (name && label && !text_ends_with(label, name))
        name = rbobject_id_name(ruby, memory_u64(ruby->memory, definition + DEFINITION_NAME));

    /* A block may be run with any `self`. */
    if (!name || !label || !text_ends_with(label, name) ||
        (is_singleton && strcmp(label, name) != 0 &&
         memory_u64(ruby->memory, call->self + RBOBJECT_CLASS) != owner))
        return label;

    const char *class = rbobject_class_name(ruby, is_singleton ? call->self : owner);
    size_t prefix = strlen(label) - strlen(name);
    if (!class || (prefix > 0 && label[prefix - 1] != ' '))
        return label;

    AUTO_FREE char *whole =
        alloc_format("%.*s%s%c%s", (int)prefix, label, class, is_singleton ? '.' : '#', name);
    return catalog_string(ruby->catalog, whole);
}

static const char *name_native(struct ruby *ruby, const struct rbcall *call)
{
    if ((memory_u32(ruby->memory, call->environment) & CALL_KIND_MASK) != CALL_OF_NATIVE)
        return NULL;

    uint64_t method = find_method(ruby, call->environment);
    return qualify(ruby, call, method, name_method(ruby, method));
}

const char *rbframes_name_built_in(struct ruby *ruby, const struct rbcall *call)
{
    struct frame frame = rbframes_describe(ruby, call->code);

    return text_matches(frame.file, BUILT_IN_FILES)
               ? qualify(ruby, call, find_method(ruby, call->environment), frame.function)
               : name_native(ruby, call);
}

static bool add_call(struct rbcalls *calls, struct ruby *ruby, const struct rbcall *call)
{
    uint32_t flags = memory_u32(ruby->memory, call->environment);
    const char *native = name_native(ruby, call);

    if (native)
        calls->frames[calls->count++] =
            (struct frame){ native, .kind = FRAME_MANAGED, .in_runtime = true };
    if (flags & CALL_HAS_NO_CODE || (flags & CALL_KIND_MASK) == CALL_IS_DUMMY || !call->pc)
        return flags & 1; /* they are tagged as an integer */

    struct frame frame = rbframes_describe(ruby, call->code);
    if (!frame.function || !frame.file || !read_line(ruby, call, &frame.line))
        return false;
    frame.function = qualify(ruby, call, find_method(ruby, call->environment), frame.function);

    /* As in Ruby's own backtraces, a method in C is where it was called. */
    for (size_t i = calls->count; i-- > 0 && !calls->frames[i].file;) {
        calls->frames[i].file = frame.file;
        calls->frames[i].line = frame.line;
    }
    if (calls->clause_line)
        frame.line = calls->clause_line;

    uint32_t kind = memory_u32(ruby->memory, memory_u64(ruby->memory, call->code + CODE_BODY));
    calls->clause_line = kind == BODY_OF_RESCUE || kind == BODY_OF_ENSURE ? frame.line : 0;
    if (!calls->clause_line)
        calls->frames[calls->count++] = frame;
    return true;
}

/* A child never returns from the block that it was forked with. The callers are its parent's. */
static void disown_inherited(struct rbcalls *calls)
{
    bool is_inherited = false;

    for (size_t i = 1; i < calls->count; i++) {
        is_inherited |= text_matches(calls->frames[i].function, "Kernel[#.]fork|Process.fork");
        calls->frames[i].in_runtime |= is_inherited;
    }
}

bool rbframes_read(struct rbcalls *calls, struct ruby *ruby, const struct rbcontext *context)
{
    int steps = 0;

    calls->count = 0;
    calls->clause_line = 0;
    calls->truncated = false;
    for (uint64_t at = context->call; at < context->end; at += ruby->layout->frame_size) {
        struct rbcall call;

        calls->truncated = calls->count + 1 >= RB_MAX_CALLS || ++steps > MAX_STEPS;
        if (calls->truncated)
            break;
        if (!memory_read(ruby->memory, at, &call, sizeof call) || !add_call(calls, ruby, &call))
            return false;
    }
    disown_inherited(calls);
    return true;
}
