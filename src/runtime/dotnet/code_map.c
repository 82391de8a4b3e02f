#include "runtime/dotnet/code_map.h"

#define MAP_LEVELS 5
#define MAP_LEVEL_BITS 8
#define MAP_ADDRESS_BITS 57
#define IS_COLLECTIBLE UINT64_C(1) /* a flag in the map's pointers */
#define MAX_FRAGMENTS 64
#define MAX_HANDLERS 64
#define MAX_PROBES 64
#define HEADER_DEBUG_INFO 0 /* the runtime's own description leaves it out */

/* RUNTIME_FUNCTION: offsets from the start of a section. */
struct extent {
    uint32_t start, end, unwind_info;
};

struct extents {
    uint64_t base, table;
    uint32_t count;
};

static uint64_t find_section(const struct clr *clr, uint64_t address)
{
    uint64_t node = clr->facts[CLR_CODE_MAP] + clr->facts[CLR_MAP_TOP];

    for (int level = 1; node && level <= MAP_LEVELS; level++) {
        uint8_t index = (uint8_t)(address >> (MAP_ADDRESS_BITS - level * MAP_LEVEL_BITS));

        node = memory_item(clr->target->memory, node, index) & ~IS_COLLECTIBLE;
    }
    for (int i = 0; node && i < MAX_FRAGMENTS; i++) {
        if (address >= clr_u64(clr, node, CLR_FRAGMENT_START) &&
            address < clr_u64(clr, node, CLR_FRAGMENT_END))
            return clr_u64(clr, node, CLR_FRAGMENT_SECTION);
        node = clr_u64(clr, node, CLR_FRAGMENT_NEXT) & ~IS_COLLECTIBLE;
    }
    return 0;
}

static struct extent extent_at(const struct clr *clr, const struct extents *extents, uint32_t index)
{
    struct extent extent;

    return memory_read(clr->target->memory, extents->table + index * sizeof extent, &extent,
                       sizeof extent)
               ? extent
               : (struct extent){ 0 };
}

/* Sets the function's unwind_info, and `index`. */
static bool find_extent(const struct clr *clr, const struct extents *extents, uint64_t address,
                        uint32_t *index, struct clr_function *function)
{
    for (uint32_t low = 0, high = extents->count; low < high;) {
        *index = low + (high - low) / 2;

        struct extent extent = extent_at(clr, extents, *index);
        if (address < extents->base + extent.start) {
            high = *index;
        } else if (address >= extents->base + extent.end) {
            low = *index + 1;
        } else {
            function->unwind_info = extents->base + extent.unwind_info;
            return true;
        }
    }
    return false;
}

/*
 * A code heap has a nibble for every 32 bytes, eight to a unit, highest first. One that is not 0
 * says where a method starts in those bytes. A unit that lies wholly within a method holds its
 * offset.
 */
static uint64_t find_start(const struct clr *clr, uint64_t heap, uint64_t address)
{
    enum {
        NIBBLES = 8,
        BUCKET_SIZE = 32,
        ALIGNMENT = 4
    };
    uint64_t base = clr_u64(clr, heap, CLR_HEAP_MAP_BASE), map = clr_u64(clr, heap, CLR_HEAP_MAP);
    uint64_t last = (address - base) / BUCKET_SIZE;

    for (uint64_t back = 0; back < 2 * NIBBLES && back <= last; back++) {
        uint64_t bucket = last - back;
        uint32_t unit = memory_u32(clr->target->memory, map + bucket / NIBBLES * sizeof unit);
        uint64_t lowest = unit % 16, nibble = (unit >> 4 * (NIBBLES - 1 - bucket % NIBBLES)) % 16;
        uint64_t start = base + bucket * BUCKET_SIZE + (nibble - 1) * ALIGNMENT;

        if (lowest > NIBBLES)
            return base + unit - lowest + (lowest - NIBBLES - 1) * ALIGNMENT;
        if (nibble && start <= address)
            return start;
    }
    return 0;
}

static bool find_compiled(const struct clr *clr, uint64_t section, uint64_t address,
                          struct clr_function *function)
{
    uint64_t start = find_start(clr, clr_u64(clr, section, CLR_SECTION_HEAP), address);
    uint64_t header = memory_u64(clr->target->memory, start - WORD); /* a stub has a small number */
    const struct extents extents = {
        .base = clr_u64(clr, section, CLR_SECTION_START),
        .table = header + clr->facts[CLR_HEADER_FUNCTIONS],
        .count = clr_u32(clr, header, CLR_HEADER_FUNCTION_COUNT),
    };
    uint32_t index;

    function->method = clr_u64(clr, header, CLR_HEADER_METHOD);
    function->debug_info = memory_u64(clr->target->memory, header + HEADER_DEBUG_INFO);
    function->offset = (uint32_t)(address - start);
    return find_extent(clr, &extents, address, &index, function);
}

/* A PtrHashMap. Its first bucket holds only the number of the others. */
static uint64_t look_up(const struct clr *clr, uint64_t map, uint64_t key)
{
    struct {
        uint64_t keys[4], values[4];
    } bucket;
    uint64_t buckets = clr_u64(clr, map, CLR_HASH_BUCKETS);
    uint32_t size = memory_u32(clr->target->memory, buckets), seed = (uint32_t)(key >> 2);

    for (int probe = 0; size > 1 && probe < MAX_PROBES; probe++) {
        if (!memory_read(clr->target->memory, buckets + (1 + seed % size) * sizeof bucket, &bucket,
                         sizeof bucket))
            break;
        for (size_t i = 0; i < ARRAY_COUNT(bucket.keys); i++) {
            if (bucket.keys[i] == key)
                return bucket.values[i] << 1;
        }
        seed += 1 + ((uint32_t)(key >> 5) + 1) % (size - 1);
    }
    return 0;
}

static bool find_precompiled(const struct clr *clr, uint64_t section, uint64_t address,
                             struct clr_function *function)
{
    uint64_t own = clr_u64(clr, clr_u64(clr, section, CLR_SECTION_MODULE), CLR_MODULE_READY);
    uint64_t image = clr_u64(clr, own, CLR_READY_COMPOSITE);
    const struct extents extents = {
        .base = clr_u64(clr, section, CLR_SECTION_START),
        .table = clr_u64(clr, image, CLR_READY_FUNCTIONS),
        .count = clr_u32(clr, image, CLR_READY_FUNCTION_COUNT),
    };
    uint32_t index;

    if (!find_extent(clr, &extents, address, &index, function))
        return false;

    /* Only a method's body is an entry point. Its handlers follow it. */
    for (uint32_t back = 0; !function->method && back <= index && back < MAX_HANDLERS; back++)
        function->method = look_up(clr, image + clr->facts[CLR_READY_METHODS],
                                   extents.base + extent_at(clr, &extents, index - back).start);
    return true;
}

bool clr_find_function(const struct clr *clr, uint64_t address, struct clr_function *function)
{
    uint64_t section = find_section(clr, address);

    *function = (struct clr_function){ 0 };
    return clr_u64(clr, section, CLR_SECTION_MODULE)
               ? find_precompiled(clr, section, address, function)
               : clr_u64(clr, section, CLR_SECTION_HEAP) &&
                     find_compiled(clr, section, address, function);
}
