#include "runtime/mono/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"

#define MAX_FILE (64 << 20)

static const struct mono_symbol_format *const formats[] = { &mono_pdb_format, &mono_mdb_format };

static struct cursor contents_of(const struct mono_symbols *symbols)
{
    return (struct cursor){ symbols->contents, symbols->size, false };
}

static bool read_file(const char *path, struct mono_symbols *symbols)
{
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat file;

    /* The job chose the name, and a FIFO or a device there must not be opened. */
    if (handle < 0 || fstat(handle, &file) < 0 || !S_ISREG(file.st_mode) || file.st_size == 0 ||
        file.st_size > MAX_FILE)
        return false;

    AUTO_FREE char *checked = alloc_format("/proc/self/fd/%d", handle);
    AUTO_CLOSE int fd = open(checked, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    symbols->size = (size_t)file.st_size;
    symbols->contents = alloc_resize(symbols->contents, symbols->size, 1);
    return fd >= 0 && read(fd, symbols->contents, symbols->size) == file.st_size;
}

/* The program may have been rebuilt since it started. Each build has a GUID of its own. */
static bool is_of_assembly(struct memory *memory, uint64_t image, struct cursor guid)
{
    uint32_t size = memory_u32(memory, image + IMAGE_SIZE);

    if (guid.broken || size - 1 >= MAX_FILE)
        return false;

    AUTO_FREE uint8_t *assembly = memory_copy(memory, memory_u64(memory, image + IMAGE_DATA), size);
    return assembly && memmem(assembly, size, guid.bytes, guid.left);
}

static struct mono_symbols load(const struct target *target, uint64_t image)
{
    struct mono_symbols symbols = { .image = image };
    AUTO_FREE char *assembly = mono_image_path(target->memory, image);
    const char *extension = assembly ? strrchr(text_basename(assembly), '.') : NULL;

    for (size_t i = 0; extension && !symbols.format && i < ARRAY_COUNT(formats); i++) {
        const struct mono_symbol_format *format = formats[i];
        AUTO_FREE char *path =
            alloc_format("/proc/%d/root/%.*s%s%s", target->tid, (int)(extension - assembly),
                         assembly, format->keeps_extension ? extension : "", format->suffix);

        if (read_file(path, &symbols) &&
            is_of_assembly(target->memory, image, format->guid(contents_of(&symbols))))
            symbols.format = format;
    }
    return symbols;
}

static const struct mono_symbols *symbols_of(struct mono_lines *lines, const struct target *target,
                                             uint64_t image)
{
    VEC_EACH (symbols, &lines->files) {
        if (symbols->image == image)
            return symbols;
    }
    return VEC_PUSH(&lines->files, load(target, image));
}

void mono_lines_find(struct mono_lines *lines, const struct inspection *inspection, uint64_t image,
                     uint32_t token, uint32_t il_offset, struct frame *frame)
{
    if (inspection->code->library->closed)
        return;

    const struct mono_symbols *symbols = symbols_of(lines, inspection->target, image);
    unsigned line = 0;
    AUTO_FREE char *source =
        symbols->format ? symbols->format->find_line(contents_of(symbols), token, il_offset, &line)
                        : NULL;
    if (source) {
        frame->file = catalog_string(inspection->snapshot->catalog, source);
        frame->line = line;
    }
}

void mono_lines_clear(struct mono_lines *lines)
{
    VEC_EACH (symbols, &lines->files)
        free(symbols->contents);
    VEC_FREE(&lines->files);
}
