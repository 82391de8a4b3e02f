#include "runtime/jvm/variables.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/heap.h"
#include "runtime/locals.h"

#define ACCESS_STATIC 8
#define MAX_ROWS 256
#define MAX_STRING 1024
#define UNIT sizeof(uint16_t)

/* Of a ConstMethod's flags. */
enum {
    HAS_THROWS = 1 << 1,
    HAS_VARIABLES = 1 << 2,
    HAS_HANDLERS = 1 << 3,
    HAS_GENERIC_SIGNATURE = 1 << 4,
    HAS_PARAMETERS = 1 << 5,
    HAS_ANNOTATIONS = 0xf << 7, /* a bit for each of four pointers */
};

static char *show_string(struct vm *vm, uint64_t string)
{
    char text[MAX_STRING];

    return heap_string(vm, string, text, sizeof text) ? locals_quote(text) : NULL;
}

static char *show_item(struct vm *vm, uint64_t object)
{
    uint64_t class = heap_class(vm, object);
    uint64_t path = heap_follow(vm, object, "java/io/File", "path")
                        ?: heap_follow(vm, object, "sun/nio/fs/UnixPath", "stringValue");
    char *string = show_string(vm, path ?: object);

    if (!object || string)
        return string ?: alloc_string("null");
    if (!class_name(vm, class))
        return NULL;
    return alloc_format(
        "<%s>", *class_name(vm, class) == '[' ? "array" : text_basename(class_name(vm, class)));
}

static char *show_object(struct vm *vm, uint64_t object)
{
    AUTO(string_vec_clear) string_vec items = { 0 };
    uint32_t count = heap_length(vm, object);

    if (!text_matches(class_name(vm, heap_class(vm, object)), "?Ljava/lang/String;"))
        return show_item(vm, object);
    for (uint32_t i = 0; i < MIN(count, LOCALS_MAX_ITEMS); i++)
        VEC_PUSH(&items, show_item(vm, heap_element(vm, object, i)) ?: alloc_string("?"));
    return locals_format_list("[]", &items, count);
}

/* Slots go downwards. A long or a double takes two, and is in the second. */
static char *show_slot(struct vm *vm, const struct java_call *call, uint64_t slot, char type)
{
    union {
        uint64_t word;
        double wide;
        float single;
    } value = { memory_u64(vm->memory,
                           call->locals - (slot + (type == 'J' || type == 'D')) * WORD) };

    switch (type) {
    case 'Z':
        return alloc_string((uint32_t)value.word ? "true" : "false");
    case 'J':
        return alloc_format("%" PRId64, (int64_t)value.word);
    case 'D':
        return locals_format_number(value.wide, false);
    case 'F':
        return locals_format_number(value.single, true);
    case 'L':
    case '[':
        return show_object(vm, value.word);
    default:
        return alloc_format("%" PRId32, (int32_t)value.word);
    }
}

/* Moves `end` back over a table that ends with its length, and returns that. */
static uint16_t skip_table(const struct vm *vm, uint64_t *end, size_t columns)
{
    uint16_t rows = 0;

    memory_read(vm->memory, *end - UNIT, &rows, UNIT);
    *end -= (1 + rows * columns) * UNIT;
    return rows;
}

/* A ConstMethod's tables are laid out backwards from its end. */
static void add_named(struct vm *vm, const struct java_call *call, uint64_t code,
                      string_vec *locals)
{
    uint64_t pool = vm_word(vm, code, VM_CODE_POOL);
    unsigned flags = vm_short(vm, code, VM_CODE_FLAGS);
    uint64_t at = code + vm_int(vm, code, VM_CODE_WORDS) * WORD -
                  (uint64_t)__builtin_popcount(flags & HAS_ANNOTATIONS) * WORD -
                  (flags & HAS_GENERIC_SIGNATURE ? UNIT : 0);
    struct {
        uint16_t start, length, name, type, signature, slot;
    } row;

    if (flags & HAS_PARAMETERS)
        skip_table(vm, &at, 2);
    if (flags & HAS_THROWS)
        skip_table(vm, &at, 1);
    if (flags & HAS_HANDLERS)
        skip_table(vm, &at, 4);

    size_t count = skip_table(vm, &at, sizeof row / UNIT);
    for (size_t i = 0; i < MIN(count, MAX_ROWS); i++) {
        if (!memory_read(vm->memory, at + i * sizeof row, &row, sizeof row) ||
            call->index - row.start >= row.length)
            continue;

        const char *type = class_constant(vm, pool, row.type);
        AUTO_FREE char *value = type ? show_slot(vm, call, row.slot, *type) : NULL;
        locals_add(locals, class_constant(vm, pool, row.name), value);
    }
}

/* A signature is such as "(I[Ljava/lang/String;)V". */
static void add_arguments(struct vm *vm, const struct java_call *call, uint64_t code,
                          string_vec *locals)
{
    const char *type =
        class_constant(vm, vm_word(vm, code, VM_CODE_POOL), vm_short(vm, code, VM_CODE_SIGNATURE));
    uint64_t slot = !(vm_short(vm, call->method->address, VM_METHOD_ACCESS) & ACCESS_STATIC);

    for (int i = 0; type && *type && *++type && *type != ')' && i < MAX_ROWS; i++) {
        AUTO_FREE char *name = alloc_format("arg%d", i);
        AUTO_FREE char *value = show_slot(vm, call, slot, *type);

        locals_add(locals, name, value);
        slot += *type == 'J' || *type == 'D' ? 2 : 1;
        type += strspn(type, "[");
        type = *type == 'L' ? strchr(type, ';') : type;
    }
}

const char *variables_list_java(struct vm *vm, const struct java_call *call)
{
    uint64_t code = vm_word(vm, call->method->address, VM_METHOD_CODE);
    string_vec locals = { 0 };

    if (!call->locals || !vm_has(vm, VM_CODE_WORDS) || !vm_has(vm, VM_CODE_SIGNATURE))
        return NULL;
    if (vm_short(vm, code, VM_CODE_FLAGS) & HAS_VARIABLES)
        add_named(vm, call, code, &locals);
    else
        add_arguments(vm, call, code, &locals);
    return locals_keep(&locals, vm->target, vm->catalog);
}
