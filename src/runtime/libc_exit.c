#include "runtime/libc_exit.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "stack/exports.h"
#include "stack/foresee.h"

#define MOST_STREAMS 65536
#define FORTRAN_LIBRARIES "libgfortran*"

/* All are fixed by their libraries' ABIs. */
enum {
    /* glibc's FILE, and its wide data */
    FILE_NO_WRITES = 8, /* among the flags, which come first */
    FILE_WRITE_BASE = 32,
    FILE_BUFFER = 56,
    FILE_CHAIN = 104,
    FILE_DESCRIPTOR = 112,
    FILE_WIDE_DATA = 160,
    FILE_MODE = 192,
    WIDE_WRITE_BASE = 24,

    /* libstdc++'s ostream, streambuf and filebuf */
    OSTREAM_BUFFER = 240,
    STREAMBUF_WRITE_BASE = 32,
    FILEBUF_FILE = 104,
    FILEBUF_BUFFER = 152,
};

/* The unix_stream of libgfortran 9 and later. It begins with a pointer into that library. */
enum {
    UNIT_BUFFER_SIZE = 48,
    UNIT_DESCRIPTOR = 56,
    UNIT_DIRTY = 64,
    FORMATTED_BUFFER_SIZE = 8192,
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

/* Few words that point to a FILE come after a write area that starts at the object's own buffer. */
static void visit_filebuf(struct unwritten *unwritten, uint64_t address, size_t key, void *files)
{
    struct memory *memory = unwritten->inspection->target->memory;
    uint64_t object = address - FILEBUF_FILE, file = ((const uint64_t *)files)[key];
    uint64_t base = memory_u64(memory, object + STREAMBUF_WRITE_BASE);

    if (base && base == memory_u64(memory, object + FILEBUF_BUFFER))
        unwritten_note_buffer(unwritten, (int)memory_u32(memory, file + FILE_DESCRIPTOR),
                              is_empty(memory, object + STREAMBUF_WRITE_BASE));
}

/* An ofstream opens a FILE but never writes through it, so its own buffer has to be sought. */
static void read_stdio(const struct inspection *inspection, struct unwritten *unwritten)
{
    struct memory *memory = inspection->target->memory;
    uint64_t list = find_variable(inspection, "libc.so.6|libc-2.*.so", "_IO_list_all");
    uint64_t file = list ? memory_u64(memory, list) : 0;
    bool has_libcxx = maps_find_code(&inspection->target->maps, "libc++.so*");
    VEC(uint64_t) unused = { 0 };

    for (size_t i = 0; file && i < MOST_STREAMS; i++) {
        bool is_wide = (int32_t)memory_u32(memory, file + FILE_MODE) > 0;
        int fd = (int)memory_u32(memory, file + FILE_DESCRIPTOR);
        bool is_own_output = fd > STDERR_FILENO && !(memory_u32(memory, file) & FILE_NO_WRITES);

        if (is_own_output && has_libcxx)
            unwritten_note_unread(unwritten, "libc++'s streams");
        if (is_own_output && !memory_u64(memory, file + FILE_BUFFER))
            VEC_PUSH(&unused, file);
        unwritten_note_buffer(
            unwritten, fd,
            is_empty(memory, file + FILE_WRITE_BASE) &&
                (!is_wide ||
                 is_empty(memory, memory_u64(memory, file + FILE_WIDE_DATA) + WIDE_WRITE_BASE)));
        file = memory_u64(memory, file + FILE_CHAIN);
    }
    if (!list || file)
        unwritten_note_unread(unwritten, "its C library's streams");
    unwritten_search(unwritten, &(struct object_search){ unused.items, unused.count, UINT64_MAX,
                                                         visit_filebuf, unused.items });
    VEC_FREE(&unused);
}

/* They have buffers of their own after sync_with_stdio(false). */
static void read_iostreams(const struct inspection *inspection, struct unwritten *unwritten)
{
    static const struct {
        const char *name;
        int fd;
    } streams[] = { { "_ZSt4cout", STDOUT_FILENO },
                    { "_ZSt5wcout", STDOUT_FILENO },
                    { "_ZSt4clog", STDERR_FILENO },
                    { "_ZSt5wclog", STDERR_FILENO } };
    struct memory *memory = inspection->target->memory;

    ARRAY_EACH (known, streams) {
        uint64_t stream = find_variable(inspection, "libstdc++.so*", known->name);
        uint64_t buffer = stream ? memory_u64(memory, stream + OSTREAM_BUFFER) : 0;

        if (buffer)
            unwritten_note_buffer(unwritten, known->fd,
                                  is_empty(memory, buffer + STREAMBUF_WRITE_BASE));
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

static void visit_unit(struct unwritten *unwritten, uint64_t address, size_t key, void *context)
{
    const struct inspection *inspection = unwritten->inspection;
    struct memory *memory = inspection->target->memory;
    uint64_t unit = address - UNIT_BUFFER_SIZE;
    const struct mapping *owner = maps_at(&inspection->target->maps, memory_u64(memory, unit));

    (void)key;
    (void)context;
    if (owner && text_matches(text_basename(owner->path), FORTRAN_LIBRARIES) &&
        memory_u32(memory, unit + UNIT_DESCRIPTOR) == STDOUT_FILENO)
        unwritten_note_buffer(unwritten, STDOUT_FILENO, memory_u32(memory, unit + UNIT_DIRTY) == 0);
}

/* A library in Fortran may have printed. Many programs load one, as NumPy does, and few print. */
static void read_fortran_output(const struct inspection *inspection, struct unwritten *unwritten)
{
    static const uint64_t size = FORMATTED_BUFFER_SIZE;

    if (maps_find_code(&inspection->target->maps, FORTRAN_LIBRARIES))
        unwritten_search(unwritten,
                         &(struct object_search){ &size, 1, UINT64_MAX, .visit = visit_unit });
}

void libc_exit_read_buffers(const struct inspection *inspection, struct unwritten *unwritten)
{
    read_stdio(inspection, unwritten);
    read_iostreams(inspection, unwritten);
    if (prints_in_fortran(inspection))
        unwritten_note_unread(unwritten, "Fortran's units");
    read_fortran_output(inspection, unwritten);
}
