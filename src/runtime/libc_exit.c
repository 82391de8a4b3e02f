#include "runtime/libc_exit.h"

#include <string.h>
#include <unistd.h>

#include "stack/exports.h"
#include "stack/foresee.h"

#define MOST_STREAMS 65536

/* All are fixed by their libraries' ABIs. */
enum {
    /* glibc's FILE, and its wide data */
    FILE_WRITE_BASE = 32,
    FILE_CHAIN = 104,
    FILE_DESCRIPTOR = 112,
    FILE_WIDE_DATA = 160,
    FILE_MODE = 192,
    WIDE_WRITE_BASE = 24,

    /* libstdc++'s ostream, and its streambuf */
    OSTREAM_BUFFER = 240,
    STREAMBUF_WRITE_BASE = 32,
};

/* glibc's exit leaves it all to the function inside it, and musl's does not. */
int libc_exit_status(const struct inspection *inspection, const struct thread *thread,
                     const struct trace *trace)
{
    size_t frame = runtime_find_step(inspection, trace, LIBC_EXITS);

    (void)thread;
    if (frame == trace->count)
        return NOT_EXITING;

    int status = foresee_status(inspection->code, trace, frame, FORESEE_EXIT);
    return status != NO_EXIT_STATUS
               ? status
               : foresee_status(inspection->code, trace, frame - 1, FORESEE_EXIT);
}

/* A program has its own copy of a variable that it names, and the library then uses that. */
static uint64_t find_variable(const struct inspection *inspection, const char *files,
                              const char *name)
{
    const struct target *target = inspection->target;
    const struct mapping *library = maps_find_code(&target->maps, files);

    VEC_EACH (mapping, &target->maps.mappings) {
        if (!mapping->executable || strcmp(mapping->path, target->program) != 0)
            continue;

        uint64_t own = library ? code_find_export(inspection->code, mapping, name)
                               : code_find_symbol(inspection->code, mapping, name);
        if (own)
            return own;
    }
    return library ? code_find_export(inspection->code, library, name) : 0;
}

/* In each of these structs, the start of what is buffered is followed by its end. */
static bool is_empty(struct memory *memory, uint64_t base)
{
    return memory_item(memory, base, 1) <= memory_item(memory, base, 0);
}

static void read_stdio(const struct inspection *inspection, struct unwritten *unwritten)
{
    struct memory *memory = inspection->target->memory;
    uint64_t list = find_variable(inspection, "libc.so.6|libc-2.*.so", "_IO_list_all");
    uint64_t file = list ? memory_u64(memory, list) : 0;

    for (size_t i = 0; file && i < MOST_STREAMS; i++) {
        bool is_wide = (int32_t)memory_u32(memory, file + FILE_MODE) > 0;

        unwritten_note_buffer(
            unwritten, (int)memory_u32(memory, file + FILE_DESCRIPTOR),
            is_empty(memory, file + FILE_WRITE_BASE) &&
                (!is_wide ||
                 is_empty(memory, memory_u64(memory, file + FILE_WIDE_DATA) + WIDE_WRITE_BASE)));
        file = memory_u64(memory, file + FILE_CHAIN);
    }
    if (!list || file)
        unwritten_note_unread(unwritten, "its C library's streams");
}

/* They have buffers of their own after sync_with_stdio(false). */
static void read_iostreams(const struct inspection *inspection, struct unwritten *unwritten)
{
    static const char *const streams[] = {
        [STDOUT_FILENO] = "_ZSt4cout", [STDERR_FILENO] = "_ZSt4clog"
    };
    struct memory *memory = inspection->target->memory;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        uint64_t stream = find_variable(inspection, "libstdc++.so*", streams[fd]);
        uint64_t buffer = stream ? memory_u64(memory, stream + OSTREAM_BUFFER) : 0;

        if (buffer)
            unwritten_note_buffer(unwritten, fd, is_empty(memory, buffer + STREAMBUF_WRITE_BASE));
    }
}

/* Its units are flushed by a destructor, after every handler. */
static bool prints_in_fortran(const struct inspection *inspection)
{
    const struct target *target = inspection->target;

    VEC_EACH (mapping, &target->maps.mappings) {
        if (strcmp(mapping->path, target->program) == 0) {
            const struct image *image = images_at(&inspection->code->images, mapping->start);

            return image &&
                   exports_has_import(target->memory, image, "_gfortran_st_write|for_write_seq_*");
        }
    }
    return false;
}

void libc_exit_read_buffers(const struct inspection *inspection, struct unwritten *unwritten)
{
    read_stdio(inspection, unwritten);
    read_iostreams(inspection, unwritten);
    if (prints_in_fortran(inspection))
        unwritten_note_unread(unwritten, "Fortran's units");
}
