#include "runtime/go/gomodule.h"

#include <search.h>
#include <string.h>

#define MAX_DATA_SIZE (UINT64_C(256) << 20)
/* The words of runtime.moduledata that have never moved. */
enum {
    WORD_HEADER = 0,
    WORD_NAMES = 1,
    WORD_UNITS = 4,
    WORD_FILES = 7,
    WORD_VALUES = 10,
    WORD_FUNCTIONS = 13,
    WORD_INDEX = 16,
    WORD_TEXT = 22,
    WORD_DATA = 26,
    WORD_BSS = 28,
    MODULE_WORDS = 48,
};

/* The same for the bytes of runtime.pcHeader. */
enum {
    HEADER_QUANTUM = 6,
    HEADER_SIZE = 72,
};

static const struct gomodule_format formats[] = {
    { 0xfffffff0, 35, 38, 42, 40, 20, 12, 16 }, /* 1.19 */
    { 0xfffffff1, 37, 40, 44, 44, 16, 4, 8 },   /* 1.20 to 1.25 */
    { 0xfffffff1, 37, 40, 45, 44, 16, 4, 8 },   /* 1.26 */
};

static bool read_at(struct gomodule *module, uint64_t address)
{
    uint64_t words[MODULE_WORDS];
    uint8_t quantum;

    if (!memory_read(module->memory, address, words, sizeof words) ||
        !memory_read(module->memory, words[WORD_HEADER] + HEADER_QUANTUM, &quantum, 1))
        return false;
    ARRAY_EACH (format, formats) {
        /* The length and capacity of the list of text sections come just before the links. */
        if (format->magic != memory_u32(module->memory, words[WORD_HEADER]) ||
            words[format->type_links - 2] != 1 || words[format->type_links - 1] != 1)
            continue;
        *module = (struct gomodule){
            .memory = module->memory,
            .catalog = module->catalog,
            .format = format,
            .quantum = quantum,
            .names = words[WORD_NAMES],
            .units = words[WORD_UNITS],
            .files = words[WORD_FILES],
            .values = words[WORD_VALUES],
            .functions = words[WORD_FUNCTIONS],
            .index = words[WORD_INDEX],
            .function_count = words[WORD_INDEX + 1] - 1,
            .function_data = words[format->function_data],
            .text = words[WORD_TEXT],
            .text_end = words[WORD_TEXT + 1],
            .data = words[WORD_DATA],
            .data_end = words[WORD_DATA + 1],
            .bss = words[WORD_BSS],
            .bss_end = words[WORD_BSS + 1],
            .types = words[format->types],
            .type_links = words[format->type_links],
            .type_link_count = words[format->type_links + 1],
        };
        return true;
    }
    return false;
}

/* The names follow the header, or start at the next multiple of 32 bytes. */
static bool search_mapping(struct gomodule *module, const struct mapping *mapping)
{
    uint64_t header = 0, names;

    for (uint64_t at = mapping->start; at < mapping->end && at - mapping->start < MAX_DATA_SIZE;
         at += sizeof names, header = names) {
        names = memory_u64(module->memory, at);
        if (header && names - header - HEADER_SIZE < 32 && read_at(module, at - sizeof header))
            return true;
    }
    return false;
}

bool gomodule_read(struct gomodule *module, const struct target *target, struct catalog *catalog)
{
    *module = (struct gomodule){ .memory = target->memory, .catalog = catalog };
    VEC_EACH (mapping, &target->maps.mappings) {
        if (mapping->writable && strcmp(mapping->path, target->program) == 0 &&
            search_mapping(module, mapping))
            return true;
    }
    return false;
}

void gomodule_clear(struct gomodule *module)
{
    tdestroy(module->places, free);
    free(module->root);
}
