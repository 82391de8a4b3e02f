/* Where a CPython process keeps its threads and frames. */
#pragma once

#include "stack/code.h"

/* Members of CPython's structs. */
enum py_field {
    PY_RUNTIME_INTERPRETERS,
    PY_INTERPRETER_NEXT,
    PY_INTERPRETER_THREADS,
    PY_THREAD_NEXT,
    PY_THREAD_PTHREAD,
    PY_THREAD_TID,    /* since 3.11 */
    PY_THREAD_CFRAME, /* 3.10 to 3.12: a struct on the C stack of the innermost evaluation */
    PY_THREAD_FRAME,  /* not in 3.11 and 3.12 */
    PY_CFRAME_FRAME,  /* 3.11 and 3.12 */
    PY_CFRAME_PREVIOUS,
    PY_FRAME_PREVIOUS,
    PY_FRAME_CODE,
    PY_FRAME_POSITION,
    PY_FRAME_ENTRY, /* since 3.11: a byte that tells whether C code made the call */
    PY_CODE_FILE,
    PY_CODE_NAME,
    PY_CODE_FIRST_LINE,
    PY_CODE_LINES,
    PY_CODE_INSTRUCTIONS, /* since 3.11 */
    PY_FIELD_COUNT,
};

struct pylayout {
    const struct target *target;
    struct catalog *catalog;
    const char *obstacle; /* why the rest is not known, in the catalog; or NULL */
    unsigned minor;       /* 11 for 3.11 */
    uint64_t runtime, code_type, string_type; /* _PyRuntime, PyCode_Type and PyUnicode_Type */
    uint64_t offsets[PY_FIELD_COUNT];
};

void pylayout_read(struct pylayout *layout, struct code *code);
