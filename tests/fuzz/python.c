/* Any bytes as the name and the table of lines of a CPython code object, and as values. */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pyvalue.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One struct serves as the frame and as its code object. */
struct frame_and_code {
    uint64_t references, type, first_line;
    const void *code, *name, *lines;
    uint64_t position;
};

struct sequence {
    uint64_t references, type, length, hash;
    uint8_t bytes[4096];
};

/* Each byte becomes a word: a pointer to another, to a type or to its name; or a number. */
static void show_values(struct pylayout layout, const uint8_t *data, size_t size)
{
    static const char *const names[] = { "bool", "float", "PurePath", "NoneType" };
    static const uint64_t flags[] = { TYPE_IS_INT, TYPE_IS_LIST, TYPE_IS_TUPLE, TYPE_IS_DICT };
    uint64_t heap[256] = { 0 }, types[16][64] = { 0 };

    for (size_t i = 0; i < ARRAY_COUNT(types); i++) {
        types[i][TYPE_NAME / WORD] = (uintptr_t)names[i % 4];
        types[i][TYPE_FLAGS / WORD] = i < 8 ? flags[i / 2] : 0;
    }
    for (size_t i = 0; i < MIN(size, ARRAY_COUNT(heap)); i++)
        heap[i] = data[i] < 64    ? (uintptr_t)&heap[data[i]]
                  : data[i] < 128 ? (uintptr_t)types[data[i] % 16]
                                  : (uint64_t)(data[i] - 136);
    layout.string_type = (uintptr_t)types[15];
    memory_forget(layout.target->memory);
    free(pyvalue_plain(&layout, (uintptr_t)heap));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct {
        uint8_t version, string_flags;
        uint16_t position;
    } selection;

    if (size < sizeof selection)
        return 0;
    memcpy(&selection, data, sizeof selection);

    struct sequence lines = { .length = MIN(size - sizeof selection, sizeof lines.bytes) };
    memcpy(lines.bytes, data + sizeof selection, lines.length);
    struct sequence name = lines;
    name.bytes[0] = selection.string_flags;

    struct frame_and_code object = { .first_line = 100, .name = &name, .lines = &lines };
    unsigned minor = 9 + selection.version % 7U;
    object.code = &object;
    object.position = selection.position + (minor >= 11 ? (uintptr_t)&object : 0);

    AUTO_CLOSE int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        err(EXIT_FAILURE, "/proc/self/mem");

    struct target target = { .memory = memory_new(fd) };
    struct pylayout layout = {
        .target = &target,
        .catalog = catalog_new(),
        .minor = minor, .offsets = {
            [PY_FRAME_CODE] = offsetof(struct frame_and_code, code),
            [PY_FRAME_POSITION] = offsetof(struct frame_and_code, position),
            [PY_CODE_FIRST_LINE] = offsetof(struct frame_and_code, first_line),
            [PY_CODE_NAME] = offsetof(struct frame_and_code, name),
            [PY_CODE_FILE] = offsetof(struct frame_and_code, name),
            [PY_CODE_LINES] = offsetof(struct frame_and_code, lines),
        },
    };
    struct frame frame;

    text_init();
    pycode_describe(&layout, (uintptr_t)&object, &frame);
    show_values(layout, data, size);
    catalog_free(layout.catalog);
    memory_free(target.memory);
    return 0;
}
