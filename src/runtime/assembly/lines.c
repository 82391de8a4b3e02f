#include "runtime/assembly/lines.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct symbol_format *const formats[] = { &pdb_format, &mdb_format };

static struct cursor contents_of(const struct assembly_symbols *symbols)
{
    return (struct cursor){ symbols->contents, symbols->size, false };
}

static bool read_beside(const struct target *target, const char *assembly,
                        const struct symbol_format *format, struct assembly_symbols *symbols)
{
    const char *extension = format->keeps_extension ? NULL : strrchr(text_basename(assembly), '.');
    size_t length = extension ? (size_t)(extension - assembly) : strlen(assembly);
    AUTO_FREE char *path = alloc_format("/%.*s%s", (int)length, assembly, format->suffix);
    AUTO_CLOSE int fd = target_open_file(target, path);
    struct stat file;

    if (fd < 0 || fstat(fd, &file) < 0 || file.st_size == 0 || file.st_size > SYMBOL_FILE_MAX_SIZE)
        return false;
    symbols->size = (size_t)file.st_size;
    symbols->contents = alloc_resize(symbols->contents, symbols->size, 1);
    return read(fd, symbols->contents, symbols->size) == file.st_size;
}

/* The program may have been rebuilt since it started. Each build has a GUID of its own. */
static bool is_of_assembly(struct cursor assembly, struct cursor guid)
{
    return !guid.broken && memmem(assembly.bytes, assembly.left, guid.bytes, guid.left);
}

static struct assembly_symbols load(const struct target *target, struct assembly assembly)
{
    struct assembly_symbols symbols = { .start = assembly.start };
    AUTO_FREE uint8_t *copy = assembly.size - 1 < SYMBOL_FILE_MAX_SIZE
                                  ? memory_copy(target->memory, assembly.start, assembly.size)
                                  : NULL;
    const struct cursor bytes = { copy, assembly.size, false };

    if (!copy)
        return symbols;
    for (size_t i = 0; assembly.path && !symbols.format && i < ARRAY_COUNT(formats); i++) {
        if (read_beside(target, assembly.path, formats[i], &symbols) &&
            is_of_assembly(bytes, formats[i]->guid(contents_of(&symbols))))
            symbols.format = formats[i];
    }
    if (!symbols.format) {
        free(symbols.contents);
        symbols.contents = pdb_unpack(bytes, &symbols.size);
        if (symbols.contents && is_of_assembly(bytes, pdb_format.guid(contents_of(&symbols))))
            symbols.format = &pdb_format;
    }
    return symbols;
}

static const struct assembly_symbols *
symbols_of(struct assembly_lines *lines, const struct target *target, struct assembly assembly)
{
    VEC_EACH (symbols, &lines->files) {
        if (symbols->start == assembly.start)
            return symbols;
    }
    return VEC_PUSH(&lines->files, load(target, assembly));
}

void assembly_lines_find(struct assembly_lines *lines, const struct inspection *inspection,
                         struct assembly assembly, uint32_t token, uint32_t il_offset,
                         struct frame *frame)
{
    if (inspection->code->library->closed)
        return;

    const struct assembly_symbols *symbols = symbols_of(lines, inspection->target, assembly);
    unsigned line = 0;
    AUTO_FREE char *source =
        symbols->format ? symbols->format->find_line(contents_of(symbols), token, il_offset, &line)
                        : NULL;
    if (source) {
        frame->file = catalog_string(inspection->snapshot->catalog, source);
        frame->line = line;
    }
}

void assembly_lines_clear(struct assembly_lines *lines)
{
    VEC_EACH (symbols, &lines->files)
        free(symbols->contents);
    VEC_FREE(&lines->files);
}
