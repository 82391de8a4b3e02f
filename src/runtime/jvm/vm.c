#include "runtime/jvm/vm.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/reader.h"

#define MAX_ENTRIES 8192
#define MAX_NAME 128
#define MAX_ALIASES 3

#define ALIASES(key, ...) [key] = { __VA_ARGS__ },
static const char *const key_names[VM_KEY_COUNT][MAX_ALIASES] = { VM_REQUIRED_KEYS(ALIASES)
                                                                      VM_OPTIONAL_KEYS(ALIASES) };
static const enum vm_key required_keys[] = { VM_REQUIRED_KEYS(VM_ENUMERATOR) };

struct alias {
    const char *name;
    enum vm_key key;
};

struct loader {
    struct vm *vm;
    const struct inspection *inspection;
    VEC(struct alias) aliases; /* by name */
};

static int compare_aliases(const void *a, const void *b)
{
    return strcmp(((const struct alias *)a)->name, ((const struct alias *)b)->name);
}

/* The value of the exported variable gHotSpotVM<table><suffix>. */
static uint64_t exported(const struct loader *loader, const char *table, const char *suffix)
{
    AUTO_FREE char *name = alloc_format("gHotSpotVM%s%s", table, suffix);

    return memory_u64(loader->vm->memory, reader_symbol(loader->inspection, VM_FILE, name));
}

/* The caller owns it. NULL if there is none, as in the entry that ends a table. */
static char *text_at(const struct loader *loader, uint64_t pointer)
{
    return memory_string_at(loader->vm->memory, pointer, MAX_NAME);
}

static const struct alias *find_alias(const struct loader *loader, const char *name)
{
    return name ? VEC_FIND(&loader->aliases, &(struct alias){ .name = name }, compare_aliases)
                : NULL;
}

static void define(struct vm *vm, enum vm_key key, enum vm_type type, uint64_t value)
{
    vm->type[key] = type;
    vm->value[key] = value;
}

static enum vm_type type_named(const char *name)
{
    return text_matches(name, "u2|uint16_t") ? VM_SHORT
           : text_matches(name, "address")   ? VM_POINTER
           : text_matches(name, "OopHandle") ? VM_HANDLE
                                             : VM_PLAIN;
}

static void read_members(const struct loader *loader)
{
    struct memory *memory = loader->vm->memory;
    uint64_t entry = exported(loader, "Struct", "s"),
             stride = exported(loader, "Struct", "EntryArrayStride"),
             owner_at = exported(loader, "Struct", "EntryTypeNameOffset"),
             member_at = exported(loader, "Struct", "EntryFieldNameOffset"),
             type_at = exported(loader, "Struct", "EntryTypeStringOffset"),
             static_at = exported(loader, "Struct", "EntryIsStaticOffset"),
             offset_at = exported(loader, "Struct", "EntryOffsetOffset"),
             address_at = exported(loader, "Struct", "EntryAddressOffset");

    for (size_t i = 0; i < MAX_ENTRIES; i++, entry += stride) {
        AUTO_FREE char *owner = text_at(loader, entry + owner_at);
        AUTO_FREE char *member = text_at(loader, entry + member_at);
        if (!owner || !member)
            return;

        AUTO_FREE char *name = alloc_format("%s::%s", owner, member);
        const struct alias *alias = find_alias(loader, name);
        if (!alias)
            continue;

        AUTO_FREE char *type = text_at(loader, entry + type_at);
        uint64_t value_at = memory_u32(memory, entry + static_at) ? address_at : offset_at;
        define(loader->vm, alias->key, type_named(type), memory_u64(memory, entry + value_at));
    }
}

static const struct number_table {
    const char *name, *name_at, *value_at;
    bool is_int;
} number_tables[] = {
    { "Type", "EntryTypeNameOffset", "EntrySizeOffset", false },
    { "IntConstant", "EntryNameOffset", "EntryValueOffset", true },
    { "LongConstant", "EntryNameOffset", "EntryValueOffset", false },
};

static void read_numbers(const struct loader *loader, const struct number_table *table)
{
    uint64_t entry = exported(loader, table->name, "s"),
             stride = exported(loader, table->name, "EntryArrayStride"),
             name_at = exported(loader, table->name, table->name_at),
             value_at = exported(loader, table->name, table->value_at);

    for (size_t i = 0; i < MAX_ENTRIES; i++, entry += stride) {
        AUTO_FREE char *name = text_at(loader, entry + name_at);
        const struct alias *alias = find_alias(loader, name);
        uint64_t value = alias ? memory_u64(loader->vm->memory, entry + value_at) : 0;

        if (!name)
            return;
        if (alias)
            define(loader->vm, alias->key, VM_PLAIN,
                   table->is_int ? (uint64_t)(int32_t)value : value);
    }
}

/* All the options that are wanted are booleans. */
static void read_options(const struct loader *loader)
{
    struct vm *vm = loader->vm;
    uint64_t flag = vm_word(vm, 0, VM_FLAGS), count = vm_word(vm, 0, VM_FLAG_COUNT);

    for (size_t i = 0; i < count && i < MAX_ENTRIES; i++, flag += vm->value[VM_SIZEOF_FLAG]) {
        AUTO_FREE char *name = text_at(loader, flag + vm->value[VM_FLAG_NAME]);
        const struct alias *alias = find_alias(loader, name);
        uint8_t is_on;

        if (alias && memory_read(vm->memory, vm_word(vm, flag, VM_FLAG_VALUE), &is_on, 1))
            define(vm, alias->key, VM_PLAIN, is_on);
    }
}

/* Until Java 9 HotSpot had numbers of its own, and Java 8 came with its version 25. */
static unsigned read_version(const struct vm *vm)
{
    unsigned major = vm_int(vm, 0, VM_VERSION_MAJOR);

    return !vm_has(vm, VM_CODE_HEAP) ? major : major == 25 ? 8 : 0;
}

bool vm_open(struct vm *vm, const struct inspection *inspection)
{
    struct loader loader = { .vm = vm, .inspection = inspection };

    *vm = (struct vm){ .target = inspection->target,
                       .memory = inspection->target->memory,
                       .catalog = inspection->snapshot->catalog };
    if (!exported(&loader, "Struct", "s"))
        return false;
    for (enum vm_key key = 0; key < VM_KEY_COUNT; key++) {
        for (size_t i = 0; i < MAX_ALIASES && key_names[key][i]; i++)
            VEC_PUSH(&loader.aliases, (struct alias){ key_names[key][i], key });
    }
    VEC_SORT(&loader.aliases, compare_aliases);
    read_members(&loader);
    ARRAY_EACH (table, number_tables)
        read_numbers(&loader, table);
    read_options(&loader);
    VEC_FREE(&loader.aliases);

    vm->version = read_version(vm);
    ARRAY_EACH (key, required_keys) {
        if (!vm_has(vm, *key))
            return false;
    }
    return true;
}

void vm_close(struct vm *vm)
{
    tdestroy(vm->fields, free);
    tdestroy(vm->methods, free);
}

static uint64_t read_member(const struct vm *vm, uint64_t base, enum vm_key key, size_t size)
{
    uint64_t value = 0;

    return vm_has(vm, key) && memory_read(vm->memory, base + vm->value[key], &value, size) ? value
                                                                                           : 0;
}

uint64_t vm_word(const struct vm *vm, uint64_t base, enum vm_key key)
{
    return read_member(vm, base, key, sizeof(uint64_t));
}

uint32_t vm_int(const struct vm *vm, uint64_t base, enum vm_key key)
{
    return (uint32_t)read_member(vm, base, key, vm->type[key] == VM_SHORT ? 2 : 4);
}

uint16_t vm_short(const struct vm *vm, uint64_t base, enum vm_key key)
{
    return (uint16_t)read_member(vm, base, key, sizeof(uint16_t));
}

uint8_t vm_byte(const struct vm *vm, uint64_t base, enum vm_key key)
{
    return (uint8_t)read_member(vm, base, key, sizeof(uint8_t));
}

uint64_t vm_section(const struct vm *vm, uint64_t base, enum vm_key key, uint64_t origin)
{
    return vm->type[key] == VM_POINTER ? vm_word(vm, base, key) : origin + vm_int(vm, base, key);
}
