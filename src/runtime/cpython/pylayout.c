#include "runtime/cpython/pylayout.h"

#include "base/alloc.h"

#define OLDEST 9
#define FIRST_SELF_DESCRIBING 13
#define NEWEST 15
#define FREE_THREADED_FLAG 16 /* in _Py_DebugOffsets */
#define SAME UINT16_MAX       /* that table lacks it, and it is as in 3.12 */
#define USUAL_HEADER 16
#define MAX_INTERPRETERS 4096

/*
 * From CPython's headers, for 64-bit builds. Since 3.13, _PyRuntime begins with _Py_DebugOffsets,
 * a table of the real offsets, and those columns say where in that table each one is.
 */
// clang-format off
static const uint16_t offsets[PY_FIELD_COUNT][NEWEST - OLDEST + 1] = {
    /*                            3.9  3.10 3.11 3.12   3.13 3.14 3.15 */
    [PY_RUNTIME_INTERPRETERS] = {  32,  32,  40,  40,    40,  40,  40 },
    [PY_RUNTIME_GIL]          = { 352, 352, 360,   0,     0,   0,   0 },
    [PY_INTERPRETER_NEXT]     = {   0,   0,   0,   0,    64,  64,  64 },
    [PY_INTERPRETER_THREADS]  = {   8,   8,  16,  72,    72,  72,  72 },
    [PY_INTERPRETER_MODULES]  = { 856, 856, 888, 944,    88,  96,  96 },
    [PY_INTERPRETER_GIL]      = {   0,   0,   0, 384,   112, 120, 120 },
    [PY_THREAD_NEXT]          = {   8,   8,   8,   8,   168, 192, 192 },
    [PY_THREAD_PTHREAD]       = { 176, 176, 152, 136,   192, 216, 240 },
    [PY_THREAD_TID]           = {   0,   0, 160, 144,   200, 224, 248 },
    [PY_THREAD_CFRAME]        = {   0,  48,  56,  56,     0,   0,   0 },
    [PY_THREAD_FRAME]         = {  24,  24,   0,   0,   184, 208, 208 },
    [PY_THREAD_BASE]          = {   0,   0,   0,   0,     0,   0, 216 },
    [PY_CFRAME_FRAME]         = {   0,   0,   8,   0,     0,   0,   0 },
    [PY_CFRAME_PREVIOUS]      = {   0,   8,  16,   8,     0,   0,   0 },
    [PY_FRAME_PREVIOUS]       = {  24,  24,  48,   8,   232, 256, 320 },
    [PY_FRAME_CODE]           = {  32,  32,  32,   0,   240, 264, 328 },
    [PY_FRAME_POSITION]       = { 104,  96,  56,  56,   248, 272, 336 },
    [PY_FRAME_ENTRY]          = {   0,   0,  68,  70,   264, 288, 352 },
    [PY_FRAME_LOCALS]         = { 360, 352,  72,  72,   256, 280, 344 },
    [PY_FRAME_STACK]          = {  64,  64,   0,   0,     0,   0,   0 },
    [PY_FRAME_TOP]            = {  72,  80,  64,  64,  SAME, 296, 360 },
    [PY_FRAME_COPY]           = {   0,   0,   0,   0,     0, 304, 368 },
    [PY_CODE_FILE]            = { 104, 104, 112, 112,   280, 320, 384 },
    [PY_CODE_NAME]            = { 112, 112, 128, 128,   296, 336, 400 },
    [PY_CODE_FIRST_LINE]      = {  40,  40,  72,  68,   312, 352, 416 },
    [PY_CODE_LINES]           = { 120, 120, 136, 136,   304, 344, 408 },
    [PY_CODE_INSTRUCTIONS]    = {   0,   0, 184, 192,   344, 384, 448 },
    [PY_CODE_COPIES]          = {   0,   0,   0,   0,     0, 392, 456 },
    [PY_GENERATOR_FRAME]      = {  16,  16,  80,  72,  SAME, 680, 808 },
    [PY_GENERATOR_STATE]      = {   0,   0,  75,  67,  SAME, 688, 816 },
    [PY_TYPE_SHARED_KEYS]     = {   0,   0, 872, 880,  SAME,SAME, 536 },
    [PY_OBJECT_HEADER]        = {  16,  16,  16,  16,   352, 400, 464 },
};
// clang-format on

/* A program that has the interpreter linked in may load libpython too, and leave it unused. */
struct files {
    struct code *code;
    const struct mapping *program, *library;
    bool has_exports; /* so no file need be opened */
};

static uint64_t find_in(const struct files *files, const struct mapping *mapping, const char *name)
{
    return (files->has_exports ? code_find_export : code_find_symbol)(files->code, mapping, name);
}

static uint64_t find_symbol(const struct files *files, const char *name)
{
    return find_in(files, files->program, name) ?: find_in(files, files->library, name);
}

/* Before 3.11 only the exported functions show it. 0 for a version before 3.9. */
static unsigned find_minor_version(const struct files *files)
{
    uint64_t variable = find_symbol(files, "Py_Version");
    uint32_t version = variable ? memory_u32(files->code->target->memory, variable) : 0;

    if (variable)
        return version >> 24 == 3 ? version >> 16 & 0xff : 0;
    if (find_symbol(files, "PyIter_Send"))
        return 10;
    return find_symbol(files, "PyFrame_GetCode") ? 9 : 0;
}

static uint64_t read_offset(const struct pylayout *layout, enum py_field field)
{
    uint16_t offset = offsets[field][layout->minor - OLDEST];

    /* A frame is no object, and has no header. */
    if (offset == SAME)
        return offsets[field][FIRST_SELF_DESCRIBING - 1 - OLDEST] +
               (field == PY_FRAME_TOP ? 0 : layout->extra_header);
    return offset && layout->minor >= FIRST_SELF_DESCRIBING
               ? memory_u64(layout->target->memory, layout->runtime + offset)
               : offset;
}

static void read_offsets(struct pylayout *layout)
{
    layout->is_free_threaded =
        layout->minor >= FIRST_SELF_DESCRIBING &&
        memory_u64(layout->target->memory, layout->runtime + FREE_THREADED_FLAG);
    layout->extra_header = read_offset(layout, PY_OBJECT_HEADER) - USUAL_HEADER;
    for (enum py_field field = 0; field < PY_FIELD_COUNT; field++)
        layout->offsets[field] = read_offset(layout, field);
}

/* Returns NULL, or a description of an unsupported interpreter, which the caller owns. */
static char *find_layout(struct code *code, struct pylayout *layout)
{
    const struct maps *maps = &code->target->maps;
    struct files files = { code, maps_find_code(maps, "*"),
                           maps_find_code(maps, "libpython3.[0-9]*"), true };

    files.has_exports = find_symbol(&files, "Py_Initialize");
    layout->minor = find_minor_version(&files);
    layout->runtime = find_symbol(&files, "_PyRuntime");
    layout->code_type = find_symbol(&files, "PyCode_Type");
    layout->string_type = find_symbol(&files, "PyUnicode_Type");
    layout->image = images_at(&code->images, find_symbol(&files, "Py_Initialize"));
    if (layout->minor > NEWEST)
        return alloc_format("CPython 3.%u", layout->minor);
    if (layout->minor < OLDEST || !layout->runtime || !layout->code_type || !layout->string_type ||
        !layout->image)
        return alloc_string("an older Python, or one that exports no symbols");

    read_offsets(layout);
    return NULL;
}

void pylayout_read(struct pylayout *layout, struct code *code)
{
    *layout = (struct pylayout){ .target = code->target, .catalog = code->images.catalog };

    AUTO_FREE char *what = find_layout(code, layout);
    if (what) {
        AUTO_FREE char *obstacle =
            alloc_format("Python frames are read from CPython 3.%d to 3.%d, and this is %s", OLDEST,
                         NEWEST, what);
        layout->obstacle = catalog_string(layout->catalog, obstacle);
    }
}

uint64_t pylayout_follow(const struct pylayout *layout, uint64_t address, enum py_field field)
{
    return address ? memory_u64(layout->target->memory, address + layout->offsets[field]) : 0;
}

/* The list has the newest first. */
uint64_t pylayout_main_interpreter(const struct pylayout *layout)
{
    uint64_t last = 0, next = pylayout_follow(layout, layout->runtime, PY_RUNTIME_INTERPRETERS);

    for (int i = 0; next && i < MAX_INTERPRETERS; i++) {
        last = next;
        next = pylayout_follow(layout, last, PY_INTERPRETER_NEXT);
    }
    return last;
}
