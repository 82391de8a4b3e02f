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
    int index;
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
    VEC_FREE(&symbols->units.ranges);
    free(symbols->chains);
    free(symbols->links);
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

static int *find_chain(const struct symbols *symbols, uint64_t block)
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

/* Its size is 0 if the symbol covers no address. */
static struct extent read_extent(const struct symbols *symbols, int index)
{
    GElf_Sym symbol;
    GElf_Addr start;
    const char *name =
        dwfl_module_getsym_info(symbols->file, index, &symbol, &start, NULL, NULL, NULL);

    if (!name || symbol.st_name == 0 || symbol.st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        return (struct extent){ 0 };

    int binding = GELF_ST_BIND(symbol.st_info);
    return (struct extent){ start, symbol.st_size, name, index,
                            binding == STB_GLOBAL ? BINDING_GLOBAL
                            : binding == STB_WEAK ? BINDING_WEAK
                                                  : BINDING_LOCAL };
}

/* dwfl_module_addrinfo() decodes the whole table for each address. This does so once. */
static void chain_extents(struct symbols *symbols)
{
    int count = MAX(dwfl_module_getsymtab(symbols->file), 1);

    symbols->chain_count = (size_t)count / 4 + 1;
    symbols->chains = alloc_zeroed(symbols->chain_count, sizeof *symbols->chains);
    symbols->links = alloc_zeroed((size_t)count, sizeof *symbols->links);
    for (int i = 1; i < count; i++) {
        struct extent extent = read_extent(symbols, i);

        if (extent.size == 0)
            continue;

        int bits = choose_block(extent.size), *chain = find_chain(symbols, extent.start >> bits);
        symbols->most_block = MAX(symbols->most_block, bits);
        symbols->links[i] = *chain;
        *chain = i;
    }
}

/* Of a function's aliases, the one that it exports is the one that people know. */
static bool is_better(const struct extent *a, const struct extent *b)
{
    if (a->binding != b->binding)
        return a->binding > b->binding;
    if (a->start != b->start)
        return a->start > b->start;
    return a->size != b->size ? a->size < b->size : a->index < b->index;
}

/* Sizes count: in a stripped file the nearest symbol below is usually some other function. */
static void search_chain(const struct symbols *symbols, uint64_t block, uint64_t address,
                         struct extent *best)
{
    for (int i = *find_chain(symbols, block); i; i = symbols->links[i]) {
        struct extent extent = read_extent(symbols, i);

        if (address - extent.start < extent.size && (!best->name || is_better(&extent, best)))
            *best = extent;
    }
}

const char *symbols_function(struct symbols *symbols, uint64_t address, struct catalog *catalog)
{
    struct extent best = { 0 };

    if (!symbols->chains)
        chain_extents(symbols);
    for (int bits = LEAST_BLOCK; bits <= symbols->most_block; bits += BLOCK_STEP) {
        search_chain(symbols, address >> bits, address, &best);
        search_chain(symbols, (address >> bits) - 1, address, &best);
    }
    return best.name ? symbols_plain_name(best.name, catalog) : NULL;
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
