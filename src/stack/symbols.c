#include "stack/symbols.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"
#include "base/text.h"

struct extent {
    uint64_t start, size;
    const char *name;
    enum {
        BINDING_LOCAL,
        BINDING_WEAK,
        BINDING_GLOBAL
    } binding;
};

void symbols_free(struct symbols *symbols)
{
    dwfl_end(symbols->session);
    VEC_FREE(&symbols->extents);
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

/* dwfl_module_addrinfo() decodes the whole table for each address. This does so once. */
static void list_extents(struct symbols *symbols)
{
    for (int i = 1, count = dwfl_module_getsymtab(symbols->file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(symbols->file, i, &symbol, &start, NULL, NULL, NULL);

        if (!name || !*name || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;

        int binding = GELF_ST_BIND(symbol.st_info);
        VEC_PUSH(&symbols->extents, (struct extent){ start, symbol.st_size, name,
                                                     binding == STB_GLOBAL ? BINDING_GLOBAL
                                                     : binding == STB_WEAK ? BINDING_WEAK
                                                                           : BINDING_LOCAL });
    }
    symbols->has_extents = true;
}

/* Of a function's aliases, the one that it exports is the one that people know. */
static bool is_better(const struct extent *a, const struct extent *b)
{
    if (a->binding != b->binding)
        return a->binding > b->binding;
    return a->start != b->start ? a->start > b->start : a->size < b->size;
}

const char *symbols_function(struct symbols *symbols, uint64_t address, struct catalog *catalog)
{
    const struct extent *best = NULL;

    if (!symbols->has_extents)
        list_extents(symbols);

    /* Sizes count: in a stripped file the nearest symbol below is usually some other function. */
    VEC_EACH (extent, &symbols->extents) {
        if (address - extent->start < extent->size && (!best || is_better(extent, best)))
            best = extent;
    }
    return best ? symbols_plain_name(best->name, catalog) : NULL;
}

uint64_t symbols_find(struct symbols *symbols, const char *name)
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

/* clang and rustc leave out the index of addresses that libdw goes by. */
Dwarf_Die *symbols_find_unit(Dwfl_Module *file, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(file, address, bias);

    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(file, unit, bias));) {
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    }
    return NULL;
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
