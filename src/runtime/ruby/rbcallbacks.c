#include "runtime/ruby/rbcallbacks.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/own_code.h"
#include "runtime/ruby/rbframes.h"

#define MAX_CALLS 256
#define MAX_REFERENCES 256
#define SLOT_WORDS 5 /* a value takes a multiple of this */
#define MAX_SLOT_WORDS 80
#define BUFFER_WORDS 32 /* where malloc does not tell */

enum {
    FIRST_MEMBER = 16,
    CLASS_EXTENSION = 24,
    METHODS_ITEMS = 16,
    METHOD_DEFINITION = 16,
    DEFINITION_CODE = 8,
    ENVIRONMENT_POINTER = 16,
    ENVIRONMENT_VALUES = 24,
    ENVIRONMENT_COUNT = 32,
    ENVIRONMENT_IS_OBJECT = 4,
    BLOCK_ENVIRONMENT = 8,
    BLOCK_CODE = 16,
};

/* Variables that a block has captured have left the stack for an object. */
static void add_environment(struct callback_search *search, uint64_t pointer)
{
    struct memory *memory = search->inspection->target->memory;

    pointer -= pointer % WORD;
    if (memory_u32(memory, pointer) & ENVIRONMENT_IS_OBJECT)
        callback_add(search, memory_u64(memory, pointer + WORD));
}

static void start(struct callback_search *search, const struct thread *thread)
{
    const struct ruby *ruby = search->inspection->state;
    struct rbcontext context;
    struct rbcall call;

    if (!rbcontext_find(&context, ruby, thread->sample.call.sp))
        return;
    for (uint64_t i = 0, at = context.call;
         i < MAX_CALLS && at < context.end && memory_read(ruby->memory, at, &call, sizeof call);
         i++, at += ruby->layout->frame_size) {
        if (i == 0)
            callback_add_words(search, context.stack, (call.sp - context.stack) / WORD);
        callback_add(search, call.self);
        add_environment(search, call.environment);
        add_environment(search, memory_u64(ruby->memory, call.environment - WORD));
    }
}

static const char *name_if_own(const struct ruby *ruby, uint64_t code)
{
    struct frame frame = rbframes_describe(ruby, code);

    return frame.file && frame_is_own(&frame) ? frame.function : NULL;
}

static uint64_t code_of(const struct ruby *ruby, uint64_t method)
{
    return memory_u64(ruby->memory,
                      memory_u64(ruby->memory, method + METHOD_DEFINITION) + DEFINITION_CODE);
}

/* A library may call its handler's methods by name. Those of the user's are in its own class. */
static const char *name_own_method(const struct ruby *ruby, uint64_t class)
{
    struct memory *memory = ruby->memory;
    const struct rblayout *layout = ruby->layout;
    uint64_t table =
        memory_u64(memory, layout->class_methods ? class + layout->class_methods
                                                 : memory_u64(memory, class + CLASS_EXTENSION) +
                                                       layout->extension_methods);
    uint64_t items = memory_u64(memory, table + METHODS_ITEMS);
    uint64_t count = MIN(memory_u32(memory, table), MAX_REFERENCES);

    for (uint64_t i = 0; i < count; i++) {
        const char *name = name_if_own(ruby, code_of(ruby, memory_item(memory, items, 2 * i + 1)));

        if (name && !text_matches(name, "initialize"))
            return name;
    }
    return NULL;
}

static bool is_value(const struct ruby *ruby, uint64_t address)
{
    enum rbtype type = rbobject_type(ruby, address);
    uint64_t class = memory_u64(ruby->memory, address + RBOBJECT_CLASS);

    /* Ruby hides an array of its own, such as a queue's, by giving it no class. */
    return type >= RB_ENVIRONMENT || (type == RB_ARRAY && !class) ||
           (type != RB_NONE && rbobject_type(ruby, class) == RB_CLASS);
}

static uint64_t count_members(const struct ruby *ruby, uint64_t value)
{
    uint64_t words = SLOT_WORDS;

    while (words < MAX_SLOT_WORDS && !is_value(ruby, value + words * WORD))
        words *= 2;
    return words - FIRST_MEMBER / WORD;
}

/* glibc puts a block's size before it, with a bit for the block before and one for its arena. */
static uint64_t count_buffer(const struct ruby *ruby, uint64_t buffer)
{
    uint64_t size = memory_u64(ruby->memory, buffer - WORD) & ~UINT64_C(5);

    return size % (2 * WORD) == 0 && size > 2 * WORD && size <= UINT16_MAX
               ? MIN(size / WORD - 1, MAX_REFERENCES)
               : BUFFER_WORDS;
}

/* A value's words are other values, or point to buffers of them, or to tables that do. */
// NOLINTNEXTLINE(misc-no-recursion): to the depth given
static void add_members(struct callback_search *search, uint64_t address, uint64_t count, int depth,
                        unsigned *budget)
{
    const struct ruby *ruby = search->inspection->state;

    for (uint64_t i = 0; i < count && *budget; i++) {
        --*budget;

        uint64_t word = memory_item(ruby->memory, address, i);
        const struct mapping *heap = word % WORD ? NULL : maps_at(&ruby->target->maps, word);

        if (!heap || heap->inode)
            continue;
        if (is_value(ruby, word))
            callback_add(search, word);
        else if (depth > 0)
            add_members(search, word, count_buffer(ruby, word), depth - 1, budget);
    }
}

static const char *visit(struct callback_search *search, uint64_t value)
{
    struct ruby *ruby = search->inspection->state;
    struct memory *memory = ruby->memory;
    uint64_t class = memory_u64(memory, value + RBOBJECT_CLASS), data = rbobject_data(ruby, value);
    struct rbarray array = rbobject_array(ruby, value);
    enum rbtype type = rbobject_type(ruby, value);
    unsigned budget = 4 * MAX_REFERENCES;

    switch (type) {
    case RB_CODE:
        return name_if_own(ruby, value);
    case RB_METHOD:
        return name_if_own(ruby, code_of(ruby, value));
    case RB_CLASS:
    case RB_MODULE:
        return text_matches(rbobject_class_name(ruby, value), "Object|Kernel")
                   ? NULL
                   : name_own_method(ruby, class) ?: name_own_method(ruby, value);
    case RB_ENVIRONMENT:
        callback_add_words(search, memory_u64(memory, value + ENVIRONMENT_VALUES),
                           MIN(memory_u32(memory, value + ENVIRONMENT_COUNT), MAX_REFERENCES));
        add_environment(search,
                        memory_u64(memory, memory_u64(memory, value + ENVIRONMENT_POINTER) - WORD));
        return NULL;
    case RB_ARRAY:
        callback_add_words(search, array.items, MIN(array.count, MAX_REFERENCES));
        return NULL;
    case RB_OBJECT:
    case RB_STRUCT:
    case RB_HASH:
    case RB_DATA:
        if (rbobject_type(ruby, memory_u64(memory, data + BLOCK_CODE)) == RB_CODE)
            add_environment(search, memory_u64(memory, data + BLOCK_ENVIRONMENT));
        callback_add(search, class);
        add_members(search, value + FIRST_MEMBER, count_members(ruby, value),
                    type == RB_HASH ? 2 : 1, &budget);
        return NULL;
    default:
        return NULL;
    }
}

const struct callback_reader ruby_callbacks = { 8, start, visit };
