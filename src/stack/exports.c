#include "stack/exports.h"

#include <elf.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_DYNAMIC_ENTRIES 1024
#define MAX_CHAIN 1024
#define MAX_IMPORTS 8192
#define MAX_RELOCATIONS (1 << 20)
#define MAX_IMPORT_NAME 32

/* A filter, the buckets and the chains follow it. */
struct hash_table {
    uint32_t buckets, first_symbol, filter_words, filter_shift;
};

static uint64_t find_entry(struct memory *memory, const struct image *image, int64_t tag)
{
    Elf64_Dyn entry;

    for (size_t i = 0; image->dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
        if (!memory_read(memory, image->dynamic + i * sizeof entry, &entry, sizeof entry) ||
            entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

/* glibc turns the dynamic section's offsets into addresses, and musl does not. */
static uint64_t find_table(struct memory *memory, const struct image *image, int64_t tag)
{
    uint64_t table = find_entry(memory, image, tag);

    return table && table < image->bias ? table + image->bias : table;
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;

    while (*name)
        hash = hash * 33 + (uint8_t)*name++;
    return hash;
}

static uint64_t address_if_named(struct memory *memory, const struct image *image, uint64_t index,
                                 const char *name)
{
    Elf64_Sym symbol;

    if (!memory_read(memory, find_table(memory, image, DT_SYMTAB) + index * sizeof symbol, &symbol,
                     sizeof symbol) ||
        symbol.st_shndx == SHN_UNDEF)
        return 0;

    uint64_t found = find_table(memory, image, DT_STRTAB) + symbol.st_name;
    return memory_string_is(memory, found, name) ? image->bias + symbol.st_value : 0;
}

uint64_t exports_find(struct memory *memory, const struct image *image, const char *name)
{
    uint64_t start = find_table(memory, image, DT_GNU_HASH);
    struct hash_table table;

    if (!start || !memory_read(memory, start, &table, sizeof table) || table.buckets == 0)
        return 0;

    uint32_t hash = gnu_hash(name);
    uint64_t buckets = start + sizeof table + table.filter_words * sizeof(uint64_t);
    uint64_t chains = buckets + table.buckets * sizeof hash;
    uint64_t first = memory_u32(memory, buckets + hash % table.buckets * sizeof hash);

    /* A link is its symbol's hash, but for the lowest bit, which ends the chain. */
    for (uint64_t i = first; first && i < first + MAX_CHAIN; i++) {
        uint32_t link = memory_u32(memory, chains + (i - table.first_symbol) * sizeof link);
        uint64_t address = (link | 1) == (hash | 1) ? address_if_named(memory, image, i, name) : 0;

        if (address || link & 1)
            return address;
    }
    return 0;
}

/* Imports are not hashed, and so come first. The names mostly follow the last symbol. */
bool exports_has_import(struct memory *memory, const struct image *image, const char *names)
{
    uint64_t symbols = find_table(memory, image, DT_SYMTAB);
    uint64_t strings = find_table(memory, image, DT_STRTAB);
    Elf64_Sym symbol;

    for (uint64_t i = 1; symbols && i < MAX_IMPORTS; i++) {
        uint64_t at = symbols + i * sizeof symbol;

        if (at == strings || !memory_read(memory, at, &symbol, sizeof symbol) ||
            symbol.st_shndx != SHN_UNDEF)
            break;

        AUTO_FREE char *name = memory_string(memory, strings + symbol.st_name, MAX_IMPORT_NAME);
        if (text_matches(name, names))
            return true;
    }
    return false;
}

static uint64_t find_symbol_of_slot(struct memory *memory, const struct image *image, uint64_t slot,
                                    int64_t table_tag, int64_t size_tag)
{
    uint64_t table = find_table(memory, image, table_tag);
    uint64_t size = MIN(find_entry(memory, image, size_tag), MAX_RELOCATIONS * sizeof(Elf64_Rela));
    Elf64_Rela row;

    for (uint64_t at = 0; table && at < size && memory_read(memory, table + at, &row, sizeof row);
         at += sizeof row) {
        if (image->bias + row.r_offset == slot)
            return ELF64_R_SYM(row.r_info);
    }
    return 0;
}

/* Code that was compiled with -fno-plt calls through the slots of ordinary relocations. */
char *exports_name_slot(struct memory *memory, const struct image *image, uint64_t slot)
{
    uint64_t index = find_symbol_of_slot(memory, image, slot, DT_JMPREL, DT_PLTRELSZ)
                         ?: find_symbol_of_slot(memory, image, slot, DT_RELA, DT_RELASZ);
    Elf64_Sym symbol;

    if (!index || !memory_read(memory, find_table(memory, image, DT_SYMTAB) + index * sizeof symbol,
                               &symbol, sizeof symbol))
        return NULL;
    return memory_string(memory, find_table(memory, image, DT_STRTAB) + symbol.st_name,
                         MAX_IMPORT_NAME);
}
