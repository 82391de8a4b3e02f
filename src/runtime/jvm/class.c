#include "runtime/jvm/class.h"

#include <string.h>

#include "base/alloc.h"
#include "runtime/jvm/packed.h"

#define MAX_SYMBOL 1024
#define MAX_ANCESTORS 64
#define MAX_CLASSES 200000
#define MAX_FIELDS 512

/* `text` has room for MAX_SYMBOL bytes. */
static bool read_symbol(const struct vm *vm, uint64_t symbol, char *text)
{
    size_t length = vm_short(vm, symbol, VM_SYMBOL_LENGTH);

    if (length == 0 || length >= MAX_SYMBOL ||
        !memory_read(vm->memory, symbol + vm->value[VM_SYMBOL_TEXT], text, length))
        return false;
    text[length] = '\0';
    return strlen(text) == length;
}

static const char *symbol_text(const struct vm *vm, uint64_t symbol)
{
    char text[MAX_SYMBOL];

    return read_symbol(vm, symbol, text) ? catalog_string(vm->catalog, text) : NULL;
}

static bool symbol_is(const struct vm *vm, uint64_t symbol, const char *wanted)
{
    char text[MAX_SYMBOL];

    return read_symbol(vm, symbol, text) && strcmp(text, wanted) == 0;
}

static uint64_t symbol_in_pool(const struct vm *vm, uint64_t pool, uint32_t index)
{
    if (index == 0 || index >= vm_int(vm, pool, VM_POOL_LENGTH))
        return 0;
    return memory_item(vm->memory, pool + vm->value[VM_SIZEOF_POOL], index);
}

const char *class_name(const struct vm *vm, uint64_t class)
{
    return symbol_text(vm, vm_word(vm, class, VM_CLASS_NAME));
}

const char *class_constant(const struct vm *vm, uint64_t pool, uint32_t index)
{
    return symbol_text(vm, symbol_in_pool(vm, pool, index));
}

/* Classes that are made at run time have a serial number or an address in their names. */
char *class_title(const struct vm *vm, uint64_t class)
{
    char *title = alloc_string(class_name(vm, class) ?: "an unknown class");
    char *lambda = strstr(title, "$$Lambda"), *address = strstr(title, "+0x");

    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
    else if (address)
        *address = '\0';
    for (char *slash = title; (slash = strchr(slash, '/'));)
        *slash = '.';
    return title;
}

bool class_is_valid(const struct vm *vm, uint64_t class)
{
    return class && vm_word(vm, vm_word(vm, class, VM_CLASS_POOL), VM_POOL_CLASS) == class;
}

static bool is_named(const struct vm *vm, uint64_t class, const char *name)
{
    return symbol_is(vm, vm_word(vm, class, VM_CLASS_NAME), name);
}

uint64_t class_ancestor(const struct vm *vm, uint64_t class, const char *name)
{
    for (int i = 0; class && i < MAX_ANCESTORS; i++, class = vm_word(vm, class, VM_CLASS_SUPER)) {
        if (is_named(vm, class, name))
            return class;
    }
    return 0;
}

/* The boot loader's list is far shorter than that of Object's subclasses, but Java 8 hides it. */
uint64_t class_find(const struct vm *vm, const char *name)
{
    uint64_t thread = vm_word(vm, 0, VM_THREAD_CLASS);
    uint64_t class = vm_word(vm, vm_word(vm, thread, VM_CLASS_LOADER_DATA), VM_LOADER_DATA_CLASSES);
    enum vm_key next = class ? VM_CLASS_NEXT : VM_CLASS_SIBLING;

    class = class ?: vm_word(vm, vm_word(vm, thread, VM_CLASS_SUPER), VM_CLASS_SUBCLASS);
    for (int i = 0; class && i < MAX_CLASSES; i++, class = vm_word(vm, class, next)) {
        if (is_named(vm, class, name))
            return class;
    }
    return 0;
}

struct declaration {
    uint32_t name, offset;
};

/* Until Java 20. */
static struct declaration next_record(const struct vm *vm, uint64_t *at)
{
    enum {
        TAG_BITS = 2
    };
    struct {
        uint16_t access, name, signature, initial_value;
        uint32_t tagged_offset;
    } record;
    bool is_read = memory_read(vm->memory, *at, &record, sizeof record);

    *at += sizeof record;
    return is_read ? (struct declaration){ record.name, record.tagged_offset >> TAG_BITS }
                   : (struct declaration){ 0 };
}

static struct declaration next_packed(const struct vm *vm, uint64_t *at)
{
    enum {
        NAME,
        SIGNATURE,
        OFFSET,
        ACCESS,
        FLAGS,
        ITEMS
    };
    enum {
        FLAGS_WITH_ITEMS = 1 << 0 | 1 << 2 | 1 << 4 /* initialized, generic, contended */
    };
    uint32_t items[ITEMS];

    ARRAY_EACH (item, items)
        *item = packed_unsigned(vm, at);
    for (int extra = __builtin_popcount(items[FLAGS] & FLAGS_WITH_ITEMS); extra > 0; extra--)
        packed_unsigned(vm, at);
    return (struct declaration){ items[NAME], items[OFFSET] };
}

uint32_t class_field_offset(const struct vm *vm, uint64_t class, const char *name)
{
    uint64_t pool = vm_word(vm, class, VM_CLASS_POOL);
    uint64_t at = vm_word(vm, class, VM_CLASS_FIELDS) + vm->value[VM_ARRAY_DATA];
    bool is_packed = !vm_has(vm, VM_CLASS_FIELD_COUNT);
    uint32_t count =
        is_packed ? packed_unsigned(vm, &at) : vm_short(vm, class, VM_CLASS_FIELD_COUNT);

    if (is_packed)
        packed_unsigned(vm, &at); /* how many fields the JVM has added after those */
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        struct declaration field = is_packed ? next_packed(vm, &at) : next_record(vm, &at);

        if (symbol_is(vm, symbol_in_pool(vm, pool, field.name), name))
            return field.offset;
    }
    return 0;
}
