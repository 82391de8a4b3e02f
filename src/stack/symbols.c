#include "stack/symbols.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"
#include "base/vec.h"

void symbols_free(struct symbols *symbols)
{
    dwfl_end(symbols->session);
    free(symbols->root);
    free(symbols);
}

const char *symbols_plain_name(const char *symbol, struct catalog *catalog)
{
    static const char *const tags[] = { "@",     ".constprop.", ".isra.", ".part.",
                                        ".cold", ".lto_priv.",  ".llvm." };
    AUTO_FREE char *bare = alloc_string(symbol);

    ARRAY_EACH (tag, tags) {
        char *found = strstr(bare, *tag);
        if (found && found > bare)
            *found = '\0';
    }

    AUTO_FREE char *demangled = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return catalog_string(catalog, demangled ?: bare);
}

const char *symbols_function(struct symbols *symbols, uint64_t address, struct catalog *catalog)
{
    GElf_Sym symbol;
    GElf_Off offset;
    const char *name =
        dwfl_module_addrinfo(symbols->file, address, &offset, &symbol, NULL, NULL, NULL);

    /* In a stripped file the nearest symbol below is usually some other function. */
    return name && *name && offset < symbol.st_size ? symbols_plain_name(name, catalog) : NULL;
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
