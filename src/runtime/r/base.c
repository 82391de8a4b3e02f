#include "runtime/r/base.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "runtime/r/calls.h"
#include "runtime/r/sexp.h"

#define BUCKETS 49157 /* HSIZE, in R's Defn.h */
#define MAX_CHAIN 256
#define MAX_SEARCHED ((uint64_t)4 << 20)

/* The PJW hash, as in ELF. */
static uint32_t find_bucket(const char *name)
{
    uint32_t hash = 0;

    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash % BUCKETS;
}

static uint64_t find_symbol(struct memory *memory, uint64_t table, const char *name)
{
    uint64_t pair = memory_item(memory, table, find_bucket(name));

    for (int i = 0; i < MAX_CHAIN && sexp_type(memory, pair) == SEXP_PAIR; i++) {
        uint64_t symbol = memory_u64(memory, pair + SLOT_CAR);

        if (sexp_text_is(memory, symbol, name))
            return symbol;
        pair = memory_u64(memory, pair + SLOT_CDR);
    }
    return 0;
}

/* R_SymbolTable is not exported. It is the variable that leads to a symbol which is. */
static uint64_t find_table(const struct inspection *inspection)
{
    struct memory *memory = inspection->target->memory;
    uint64_t variable = r_calls_find_variable(inspection, "R_DotsSymbol");
    uint64_t dots = memory_u64(memory, variable);
    const struct maps *maps = &inspection->target->maps;
    const struct mapping *code = maps_find_code(maps, "libR.so") ?: maps_find_code(maps, "R");
    const struct image *image = code ? images_at(&inspection->code->images, code->start) : NULL;
    size_t count = image ? MIN(image->zeroed_size, MAX_SEARCHED) / sizeof dots : 0;
    AUTO_FREE uint64_t *words = alloc_zeroed(count + 1, sizeof *words);

    if (!dots || !count ||
        !memory_read(memory, image->zeroed_start & -sizeof dots, words, count * sizeof *words))
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (words[i] % sizeof dots == 0 && maps_at(maps, words[i]) &&
            find_symbol(memory, words[i], "...") == dots)
            return words[i];
    }
    return 0;
}

bool r_base_may_have_used(const struct inspection *inspection, const char *function)
{
    struct memory *memory = inspection->target->memory;
    uint64_t symbol = find_symbol(memory, find_table(inspection), function);
    uint64_t promise = sexp_slot(memory, symbol, SEXP_SYMBOL, SLOT_SYMBOL_VALUE);
    uint64_t value = sexp_slot(memory, promise, SEXP_PROMISE, SLOT_PROMISED_VALUE);

    return !value ||
           value != memory_u64(memory, r_calls_find_variable(inspection, "R_UnboundValue"));
}
