#include "stack/symbols.h"

#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"
#include "base/text.h"

/*
 * An extent is chained by the block that it starts in, of the least of these sizes that it would
 * fit. So an address has only two blocks of each size to search. These are numbers of bits.
 */
#define LEAST_BLOCK 11
#define BLOCK_STEP 4
#define MOST_BLOCK 63

struct extent {
    uint64_t start, size;
    const char *name;
    uint32_t next; /* in its chain: an index plus one, or 0 */
    enum {
        BINDING_LOCAL,
        BINDING_WEAK,
        BINDING_GLOBAL
    } binding;
};

struct sought {
    char *name;
    uint64_t address;
};

void symbols_free(struct symbols *symbols)
{
    VEC_EACH (sought, &symbols->sought)
        free(sought->name);
    VEC_FREE(&symbols->sought);
    dwfl_end(symbols->session);
    VEC_FREE(&symbols->extents);
    VEC_FREE(&symbols->units.ranges);
    free(symbols->chains);
    free(symbols->root);
    free(symbols);
}

const char *symbols_plain_name(const char *symbol, struct catalog *catalog)
{
    static const char *const tags[] = { "@",      ".constprop.", ".isra.", ".part.",
                                        ".cold.", ".lto_priv.",  ".llvm." };
    AUTO_FREE char *bare = alloc_string(symbol);

    ARRAY_EACH (tag, tags) {
        char *found = strstr(bare, *tag);
        if (found && found > bare)
            *found = '\0';
    }
    if (text_matches(bare, "?*.cold"))
        *strrchr(bare, '.') = '\0';

    AUTO_FREE char *demangled = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return catalog_string(catalog, demangled ?: bare);
}

static uint32_t *find_chain(const struct symbols *symbols, uint64_t block)
{
    return &symbols->chains[block % symbols->chain_count];
}

static int choose_block(uint64_t size)
{
    int bits = LEAST_BLOCK;

    while (bits < MOST_BLOCK && size >> bits)
        bits += BLOCK_STEP;
    return bits;
}

/* dwfl_module_addrinfo() decodes the whole table for each address. This does so once. */
static void list_extents(struct symbols *symbols)
{
    int count = MAX(dwfl_module_getsymtab(symbols->file), 0);

    symbols->chain_count = (size_t)count / 8 + 1;
    symbols->chains = alloc_zeroed(symbols->chain_count, sizeof *symbols->chains);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(symbols->file, i, &symbol, &start, NULL, NULL, NULL);

        if (!name || symbol.st_name == 0 || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;

        int binding = GELF_ST_BIND(symbol.st_info);
        uint32_t *chain = find_chain(symbols, start >> choose_block(symbol.st_size));
        VEC_PUSH(&symbols->extents, (struct extent){ start, symbol.st_size, name, *chain,
                                                     binding == STB_GLOBAL ? BINDING_GLOBAL
                                                     : binding == STB_WEAK ? BINDING_WEAK
                                                                           : BINDING_LOCAL });
        *chain = (uint32_t)symbols->extents.count;
    }
}

/* Of a function's aliases, the one that it exports is the one that people know. */
static bool is_better(const struct extent *a, const struct extent *b)
{
    if (a->binding != b->binding)
        return a->binding > b->binding;
    if (a->start != b->start)
        return a->start > b->start;
    return a->size != b->size ? a->size < b->size : a < b;
}

/* Sizes count: in a stripped file the nearest symbol below is usually some other function. */
static const struct extent *search_chain(const struct symbols *symbols, uint32_t next,
                                         uint64_t address, const struct extent *best)
{
    while (next) {
        const struct extent *extent = &symbols->extents.items[next - 1];

        if (address - extent->start < extent->size && (!best || is_better(extent, best)))
            best = extent;
        next = extent->next;
    }
    return best;
}

const char *symbols_function(struct symbols *symbols, uint64_t address, struct catalog *catalog)
{
    if (!symbols->chains)
        list_extents(symbols);

    const struct extent *best = NULL;
    for (int bits = LEAST_BLOCK; bits <= MOST_BLOCK; bits += BLOCK_STEP) {
        best = search_chain(symbols, *find_chain(symbols, address >> bits), address, best);
        best = search_chain(symbols, *find_chain(symbols, (address >> bits) - 1), address, best);
    }
    return best ? symbols_plain_name(best->name, catalog) : NULL;
}

static uint64_t search_table(const struct symbols *symbols, const char *name)
{
    /* Global symbols come last. */
    for (int i = dwfl_module_getsymtab(symbols->file); --i > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found =
            dwfl_module_getsym_info(symbols->file, i, &symbol, &address, NULL, NULL, NULL);

        if (found && symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
            return address;
    }
    return 0;
}

uint64_t symbols_find(struct symbols *symbols, const char *name)
{
    VEC_EACH (sought, &symbols->sought) {
        if (strcmp(sought->name, name) == 0)
            return sought->address;
    }
    return VEC_PUSH(&symbols->sought,
                    (struct sought){ alloc_string(name), search_table(symbols, name) })
        ->address;
}

Dwarf_Frame *symbols_unwind_row(struct symbols *symbols, uint64_t address)
{
    Dwarf_CFI *(*const tables[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
                                                                  dwfl_module_dwarf_cfi };

    ARRAY_EACH (open_table, tables) {
        Dwarf_Addr bias;
        Dwarf_CFI *table = (*open_table)(symbols->file, &bias);
        Dwarf_Frame *row;

        if (table && dwarf_cfi_addrframe(table, address - bias, &row) == 0)
            return row;
    }
    return NULL;
}
