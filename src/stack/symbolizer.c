#include "stack/symbolizer.h"

#include "base/alloc.h"
#include "stack/source.h"

/* It has a catalog of its own, so that a file is opened once for all reports. */
struct symbolizer {
    struct library library;
    struct source source;
};

struct symbolizer *symbolizer_new(const char *debug_dir, const char *debuginfod)
{
    struct symbolizer *symbolizer = alloc_zeroed(1, sizeof *symbolizer);

    symbolizer->library = (struct library){ .debug_dir = debug_dir, .debuginfod = debuginfod };
    symbolizer->source =
        (struct source){ .library = &symbolizer->library, .catalog = catalog_new() };
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    source_clear(&symbolizer->source);
    library_clear(&symbolizer->library);
    catalog_free(symbolizer->source.catalog);
    free(symbolizer);
}

static void warn_of_missing(struct symbolizer *symbolizer, const struct stack *stack,
                            struct report *report)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = stack->frames[i].module;

        if (!module || stack->frames[i].function || module->path[0] != '/' ||
            library_for_module(&symbolizer->library, module))
            continue;
        if (module->build_id)
            snapshot_warn(&report->snapshot,
                          "cannot symbolize %s: no file here has its build id, %s; see --debug-dir",
                          module->path, module->build_id);
        else
            snapshot_warn(&report->snapshot,
                          "cannot symbolize %s: it has no build id to know it by; link it with "
                          "-Wl,--build-id",
                          module->path);
    }
}

void symbolizer_apply(struct symbolizer *symbolizer, struct report *report)
{
    THREAD_EACH (process, thread, &report->snapshot) {
        if (!thread->stack)
            continue;

        const struct stack *own = catalog_import(symbolizer->source.catalog, thread->stack);
        const struct stack *rich = source_enrich(&symbolizer->source, own);
        warn_of_missing(symbolizer, rich, report);
        thread->stack = catalog_import(report->snapshot.catalog, rich);
    }
}
