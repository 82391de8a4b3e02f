#include "runtime/cpython/pysource.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "os/exposure.h"
#include "os/proc.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pystruct.h"

#define MAX_QUOTE 200
#define CELL_FILES "*/ipykernel_[0-9]*/[0-9]*.py|<ipython-input-*>"

/* A kernel does not know its notebook. Its parent, such as papermill, is given that first. */
static bool is_notebook_public(const struct process *kernel)
{
    size_t size = 0;
    AUTO_FREE char *command = proc_slurp(AT_FDCWD, &size, "/proc/%d/cmdline", kernel->ppid);

    for (const char *word = command, *last = ""; word && word < command + size;
         last = word, word += strlen(word) + 1) {
        if (!text_matches(word, "[!-]*.ipynb") || text_matches(last, "--output"))
            continue;

        AUTO_FREE char *path =
            alloc_format("/proc/%d/%s/%s", kernel->ppid, *word == '/' ? "root" : "cwd", word);
        struct stat status;
        AUTO_CLOSE int fd = proc_open_regular(path, &status);
        return fd >= 0 && exposure_is_public(fd);
    }
    return false;
}

/* IPython puts each cell in linecache, whose entries have their lines third. */
static void quote_cell(const struct pylayout *layout, struct frame *frame)
{
    uint64_t cache = pyobject_attribute(layout, pyobject_module(layout, "linecache"), "cache");
    AUTO_VEC pyobject_vec entry =
        pyobject_items(layout, pyobject_lookup(layout, cache, frame->file));
    AUTO_VEC pyobject_vec lines = pyobject_items(layout, entry.count > 2 ? entry.items[2] : 0);

    if (frame->line > lines.count)
        return;

    AUTO_FREE char *masked = secret_mask(pyobject_string(layout, lines.items[frame->line - 1]));
    char *rest = masked;
    AUTO_FREE char *cut = masked ? text_shorten(text_trim(strsep(&rest, "\n")), MAX_QUOTE) : NULL;
    frame->source = catalog_string(layout->catalog, cut);
    frame->is_private = !is_notebook_public(layout->target->process);
}

/* The number is that of its prompt, In [3]. Read: IPython's compilerop.py. */
static void translate_cell(const struct pylayout *layout, uint64_t globals, struct frame *frame)
{
    uint64_t shell =
        pyobject_attribute(layout, pyobject_lookup(layout, globals, "get_ipython"), "__self__");
    uint64_t numbers =
        pyobject_attribute(layout, pyobject_attribute(layout, shell, "compile"), "_filename_map");
    int64_t number;

    if (!pyobject_integer(layout, pyobject_lookup(layout, numbers, frame->file), &number))
        return;
    if (layout->wants_source)
        quote_cell(layout, frame);

    AUTO_FREE char *name = alloc_format(CELL_PREFIX "%" PRId64, number);
    frame->file = catalog_string(layout->catalog, name);
}

/* Snakemake compiles its own translation of a file under that file's name, and keeps a map. */
static void translate_snakefile(const struct pylayout *layout, uint64_t globals,
                                struct frame *frame)
{
    uint64_t workflow = pyobject_lookup(layout, globals, "workflow");
    uint64_t maps = pyobject_attribute(layout, workflow, "linemaps")
                        ?: pyobject_attribute(layout, workflow, "_linemaps");
    AUTO_VEC pyentry_vec map = pyobject_entries(layout, pyobject_lookup(layout, maps, frame->file));
    int64_t from, to, compiled = frame->line;

    if (map.count > 0 || text_matches(text_basename(frame->file), "Snakefile|*.smk"))
        frame->line = 0;
    VEC_EACH (entry, &map) {
        if (pyobject_integer(layout, entry->key, &from) && from == compiled &&
            pyobject_integer(layout, entry->value, &to) && to > 0 && to <= INT32_MAX)
            frame->line = (unsigned)to;
    }
}

void pysource_translate(const struct pylayout *layout, uint64_t address, struct frame *frame)
{
    bool is_script = text_ends_with(frame->file, ".py");

    if (strstr(frame->file, is_script ? "/ipykernel_" : "<ipython") &&
        text_matches(frame->file, CELL_FILES))
        translate_cell(layout, pycode_globals(layout, address), frame);
    else if (!is_script && *frame->file != '<')
        translate_snakefile(layout, pycode_globals(layout, address), frame);
}
