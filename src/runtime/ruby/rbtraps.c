#include "runtime/ruby/rbtraps.h"

#include "runtime/ruby/rblayout.h"

#define MAX_VARIABLES_SIZE (1 << 20)
#define VM_WORDS 256 /* the traps lie within so many */
#define FIRST_REALTIME_SIGNAL 32

/* The first field of rb_vm_t is an object of the type "VM" that wraps it. */
static bool is_vm(struct memory *memory, uint64_t vm)
{
    enum {
        WRAPPER_TYPE = 2, /* or the next word */
        WRAPPER_DATA = 4
    };
    uint64_t wrapper[WRAPPER_DATA + 1];

    if (!memory_read(memory, memory_u64(memory, vm), wrapper, sizeof wrapper) ||
        wrapper[WRAPPER_DATA] != vm)
        return false;

    uint64_t type = wrapper[WRAPPER_TYPE] ?: wrapper[WRAPPER_TYPE + 1];
    return memory_string_is(memory, memory_u64(memory, type), "VM");
}

/* Since 3.3 the variable is not exported. It is in .bss, which follows the file's mappings. */
static uint64_t find_vm(const struct inspection *inspection, const struct mapping *code)
{
    const struct target *target = inspection->target;
    uint64_t variable = code_find_symbol(inspection->code, code, "ruby_current_vm_ptr");
    const struct mapping *bss = code;

    if (variable)
        return memory_u64(target->memory, variable);
    while (bss && bss->inode == code->inode)
        bss = maps_at(&target->maps, bss->end);
    if (!bss)
        return 0;
    for (uint64_t at = bss->start; at < bss->end && at - bss->start < MAX_VARIABLES_SIZE;
         at += WORD) {
        uint64_t vm = memory_u64(target->memory, at);

        if (maps_at(&target->maps, vm) && is_vm(target->memory, vm))
            return vm;
    }
    return 0;
}

/* An st_table's second word points to functions in Ruby's file. An object's points to its class. */
static bool is_hash_table(const struct target *target, const struct mapping *code, uint64_t address)
{
    const struct mapping *type =
        address ? maps_at(&target->maps, memory_u64(target->memory, address + WORD)) : NULL;

    return type && type->inode == code->inode;
}

/*
 * The VM has an array of traps, by signal. Its offset differs between builds, but it always follows
 * a hash table, and its realtime half is empty. If it is not found, any signal may be trapped.
 */
uint64_t rbtraps_read(const struct inspection *inspection)
{
    const struct target *target = inspection->target;
    const struct mapping *code = ruby_find_code(target);
    uint64_t words[VM_WORDS];
    const uint64_t *traps = NULL;
    uint64_t trapped = 0;

    if (!code || !memory_read(target->memory, find_vm(inspection, code), words, sizeof words))
        return ALL_SIGNALS;
    for (const uint64_t *word = words; word < words + VM_WORDS; word++) {
        if (is_hash_table(target, code, *word)) {
            traps = word + 1;
            trapped = 0;
        } else if (traps && *word && word - traps >= FIRST_REALTIME_SIGNAL) {
            traps = NULL;
        } else if (traps && *word && word > traps) {
            trapped |= SIGNAL_BIT(word - traps);
        } else if (traps && word - traps == NSIG - 1) {
            return trapped;
        }
    }
    return ALL_SIGNALS;
}
