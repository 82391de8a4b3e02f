#include "runtime/gpu/registry.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define MAX_ENTRIES (1 << 20) /* of one unit or struct */
#define MAX_RANKS (1 << 24)

/* A member of another size has changed its meaning. */
static const Dwarf_Word member_sizes[MEMBERS] = {
    [MEMBER_START_MAGIC] = WORD,
    [MEMBER_END_MAGIC] = WORD,
    [MEMBER_ID] = WORD,
    [MEMBER_RANK] = sizeof(int32_t),
    [MEMBER_SIZE] = sizeof(int32_t),
    [MEMBER_OPERATIONS] = WORD,
    [MEMBER_LAUNCHED] = COLLECTIVE_KINDS * WORD,
};

static bool find_child(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *child)
{
    int status = dwarf_child(parent, child);

    for (int i = 0; status == 0 && i < MAX_ENTRIES; i++, status = dwarf_siblingof(child, child)) {
        if (dwarf_tag(child) == tag && !dwarf_hasattr(child, DW_AT_declaration) &&
            strcmp(dwarf_diename(child) ?: "", name) == 0)
            return true;
    }
    return false;
}

/* An array may have grown by newer kinds of collective. */
static bool find_offset(Dwarf_Die *type, const struct registry_names *names, enum member which,
                        uint64_t *offset)
{
    Dwarf_Die member, its_type;
    Dwarf_Attribute attribute;
    Dwarf_Word size;

    return find_child(type, DW_TAG_member, names->members[which], &member) &&
           dwarf_formref_die(dwarf_attr(&member, DW_AT_type, &attribute), &its_type) &&
           dwarf_aggregate_size(&its_type, &size) == 0 &&
           (which == MEMBER_LAUNCHED ? size >= member_sizes[which] : size == member_sizes[which]) &&
           dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), offset) ==
               0;
}

/* The library has hundreds of megabytes, of which this reads the symbols and one unit's top. */
bool registry_find(struct symbols *symbols, const struct registry_names *names,
                   struct registry *registry)
{
    Dwarf_Addr bias;
    Dwarf_Die found, type;

    registry->list = symbols_find(symbols, names->list);
    registry->length = registry->list ? symbols_find(symbols, names->length) : 0;

    Dwarf_Die *unit = registry->length
                          ? units_find(&symbols->units, symbols->file,
                                       symbols_find(symbols, names->function), &found, &bias)
                          : NULL;
    if (!unit || !find_child(unit, DW_TAG_structure_type, names->type, &type))
        return false;
    for (enum member which = 0; which < MEMBERS; which++) {
        if (!find_offset(&type, names, which, &registry->offsets[which]))
            return false;
    }
    return true;
}

static bool read_one(struct memory *memory, const uint64_t *offsets, uint64_t magic,
                     uint64_t address, struct communicator *communicator)
{
    uint64_t start = 0, end = 0;
    void *const places[MEMBERS] = {
        [MEMBER_START_MAGIC] = &start,
        [MEMBER_END_MAGIC] = &end,
        [MEMBER_ID] = &communicator->id,
        [MEMBER_RANK] = &communicator->rank,
        [MEMBER_SIZE] = &communicator->size,
        [MEMBER_OPERATIONS] = &communicator->operations,
        [MEMBER_LAUNCHED] = communicator->launched,
    };

    for (enum member which = 0; which < MEMBERS; which++) {
        if (!memory_read(memory, address + offsets[which], places[which], member_sizes[which]))
            return false;
    }
    ARRAY_EACH (count, communicator->launched) {
        if (*count > INT64_MAX)
            return false;
    }
    return start == magic && end == magic && communicator->id && communicator->rank >= 0 &&
           communicator->rank < communicator->size && communicator->size <= MAX_RANKS &&
           communicator->operations <= INT64_MAX;
}

static int compare_communicators(const void *left, const void *right)
{
    const struct communicator *a = left, *b = right;

    return COMPARE(a->id, b->id) ?: COMPARE(a->rank, b->rank);
}

void registry_read(struct memory *memory, const struct registry *registry,
                   const struct registry_names *names, communicator_vec *communicators)
{
    uint64_t list = memory_u64(memory, registry->list);
    uint32_t length = list ? memory_u32(memory, registry->length) : 0;

    for (uint32_t i = 0; i < MIN(length, REGISTRY_MAX_COMMUNICATORS); i++) {
        uint64_t address = memory_item(memory, list, i);
        struct communicator communicator;

        if (address && read_one(memory, registry->offsets, names->magic, address, &communicator))
            VEC_PUSH(communicators, communicator);
    }
    VEC_SORT(communicators, compare_communicators);
}
