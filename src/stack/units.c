/* clang and rustc write no index for libdw, which even with one visits every unit on the way. */
#include "stack/units.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "sample/maps.h"

#define MAX_KEPT ((ptrdiff_t)16 << 20)

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

/* As from a JIT compiler. Its code may start at 0, and libdw writes relocations into its pages. */
static bool is_object_file(Dwarf *debug)
{
    GElf_Ehdr header;

    return !gelf_getehdr(dwarf_getelf(debug), &header) || header.e_type == ET_REL;
}

/* Not so if the section was compressed, or libelf could not map the file. */
static bool is_in_mapped_file(const char *start, const char *end)
{
    AUTO(maps_clear) struct maps maps;

    maps_parse(&maps, proc_slurp(AT_FDCWD, NULL, "/proc/self/maps"));

    const struct mapping *mapping = maps_at(&maps, (uintptr_t)start);
    return mapping && mapping->inode && (uintptr_t)end <= mapping->end;
}

/*
 * For the few bytes at the head of each unit, the kernel maps up to 2 MiB around them, and a
 * scheduler counts all that against the job.
 */
static void give_back_pages(struct units *units, Dwarf *debug, const Dwarf_Die *unit)
{
    char *page = (char *)unit->addr - (uintptr_t)unit->addr % (uintptr_t)getpagesize();

    if (!units->kept_from)
        units->kept_from = page + getpagesize();
    if (page - units->kept_from < MAX_KEPT)
        return;
    if (!is_object_file(debug) && is_in_mapped_file(units->kept_from, page))
        madvise(units->kept_from, (size_t)(page - units->kept_from), MADV_DONTNEED);
    units->kept_from = page;
}

static void add_next_unit(struct units *units, Dwarf *debug)
{
    struct unit_range range;
    Dwarf_Addr base;

    units->is_whole =
        dwarf_get_units(debug, units->last, &units->last, NULL, NULL, &range.unit, NULL);
    if (units->is_whole || !range.unit.addr)
        return;
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;) {
        /* A linker leaves the code that it has dropped at address 0. */
        if (range.start > 0 || is_object_file(debug))
            VEC_PUSH(&units->ranges, range);
    }
    give_back_pages(units, debug, &range.unit);
}

Dwarf_Die *units_find(struct units *units, Dwfl_Module *file, uint64_t address, Dwarf_Die *unit,
                      Dwarf_Addr *bias)
{
    Dwarf *debug = dwfl_module_getdwarf(file, bias);

    for (size_t i = 0; debug; i++) {
        while (i == units->ranges.count && !units->is_whole)
            add_next_unit(units, debug);
        if (i == units->ranges.count)
            break;

        const struct unit_range *range = &units->ranges.items[i];
        if (range->start <= address - *bias && address - *bias < range->end) {
            *unit = range->unit;
            return unit;
        }
    }
    return NULL;
}
