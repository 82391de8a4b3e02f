/* Where a CPython process keeps its threads, frames and modules. */
#pragma once

#include "stack/code.h"

/* Members of CPython's structs that differ between versions. */
enum py_field {
    PY_RUNTIME_INTERPRETERS,
    PY_RUNTIME_GIL, /* until 3.11 */
    PY_INTERPRETER_NEXT,
    PY_INTERPRETER_THREADS,
    PY_INTERPRETER_MODULES,
    PY_INTERPRETER_GIL, /* since 3.12: a pointer */
    PY_THREAD_NEXT,
    PY_THREAD_PTHREAD,
    PY_THREAD_TID,    /* since 3.11 */
    PY_THREAD_CFRAME, /* 3.10 to 3.12: a struct on the C stack of the innermost evaluation */
    PY_THREAD_FRAME,  /* not in 3.11 and 3.12 */
    PY_THREAD_BASE,   /* since 3.15: a frame that is there even while no code runs */
    PY_CFRAME_FRAME,  /* 3.11 and 3.12 */
    PY_CFRAME_PREVIOUS,
    PY_FRAME_PREVIOUS,
    PY_FRAME_CODE,
    PY_FRAME_POSITION,
    PY_FRAME_ENTRY, /* since 3.11: a byte that tells whether C code made the call */
    PY_FRAME_LOCALS,
    PY_FRAME_STACK, /* until 3.10: a pointer to its stack of values */
    PY_FRAME_TOP,   /* of that stack: a pointer in 3.9 and since 3.14, and else an index */
    PY_FRAME_COPY,  /* which of PY_CODE_COPIES it runs */
    PY_CODE_FILE,
    PY_CODE_NAME,
    PY_CODE_FIRST_LINE,
    PY_CODE_LINES,
    PY_CODE_INSTRUCTIONS, /* since 3.11 */
    PY_CODE_COPIES,       /* free-threaded since 3.14: the threads' copies of the instructions */
    PY_GENERATOR_FRAME,   /* until 3.10 a pointer, and then the frame itself */
    PY_GENERATOR_STATE,   /* since 3.11: a byte */
    PY_TYPE_SHARED_KEYS,  /* since 3.11 */
    PY_OBJECT_HEADER,     /* its size */
    PY_FIELD_COUNT,
};

struct pylayout {
    const struct target *target;
    struct catalog *catalog;
    const struct image *image; /* the file that has the interpreter, or NULL */
    const char *obstacle;      /* why the rest is not known, in the catalog; or NULL */
    unsigned minor;            /* 11 for 3.11 */
    bool is_free_threaded;
    uint64_t extra_header;                    /* by how much such a build lengthens every object */
    uint64_t runtime, code_type, string_type; /* _PyRuntime, PyCode_Type and PyUnicode_Type */
    bool wants_source, wants_locals;          /* see struct inspection */
    uint64_t offsets[PY_FIELD_COUNT];
    struct pycode_memos *memos; /* see pycode.h; may be NULL */
};

void pylayout_read(struct pylayout *layout, struct code *code);

/* The word in that member of the struct at `address`. 0 gives 0. */
uint64_t pylayout_follow(const struct pylayout *layout, uint64_t address, enum py_field field);

/* The state of the interpreter that the process started with, or 0. */
uint64_t pylayout_main_interpreter(const struct pylayout *layout);
