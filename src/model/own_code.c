#include "model/own_code.h"

#include <string.h>

#include "base/text.h"

#define SYSTEM_FOLDERS "/usr/lib*|/usr/bin/*|/usr/sbin/*|/usr/share/*|/lib*/*|/bin/*|/sbin/*"

/* Headers and crates are compiled into the user's program, so only their paths tell. */
#define LIBRARY_SOURCES                                                                            \
    "/usr/include/*|/usr/local/include/*|*/include/c++/*|*/lib/gcc/*|*/lib/clang/*|*/sysroot/*|"   \
    "/rustc/*|/rust/deps/*|/usr/src/rustc-*|*library/std/src/*|*library/core/src/*|"               \
    "*library/alloc/src/*|" PACKAGE_SOURCES
#define PACKAGE_SOURCES CRATE_SOURCES "|*/pkg/mod/*|*@v[0-9]*/*|*/site_perl/*|*/perl5/*"
/* Cargo's home may have any name. The folders in it end in a hash. */
#define CRATE_SOURCES                                                                              \
    "*/.cargo/registry/*|*/.cargo/git/*|*/cargo/registry/*|"                                       \
    "*/registry/src/*-????????????????*/*.rs|*/git/checkouts/*-????????????????*/*.rs"
#define HELPER_PROGRAMS "*/libexec/*"
#define JVM_SOURCES "*.java|*.scala|*.kt|*.groovy"

/* The same, where there is no path; and what the compiler adds to every program. */
#define LIBRARY_FUNCTIONS                                                                          \
    "std::*|core::*|alloc::*|<std::*|<core::*|<alloc::*|void std::*|__gnu_cxx::*|__gthread*|"      \
    "_start|__libc_*|__rust_*"

/* A child that is forked here never returns, so the frames further out are its parent's. */
#define FORK_SOURCES "*/multiprocess*/popen_fork.py|*/multiprocess*/forkserver.py"
#define FORKED_SOURCES "*/multiprocess*/process.py"

#define NAMELESS_SOURCE "<string>"

/* These are started by `python -c`, with a line that is not the user's. */
#define SPAWNED_SOURCES "*/multiprocessing/spawn.py|*/multiprocessing/resource_tracker.py"

bool frame_may_be_own(const struct frame *frame)
{
    return !frame->in_runtime && !frame_is_system(frame) && frame->kind != FRAME_SIGNAL &&
           !(frame->module &&
             text_matches(frame->module->path, SYSTEM_FOLDERS "|" INSTALLED_SOURCES));
}

bool frame_is_own(const struct frame *frame)
{
    if (!frame_may_be_own(frame))
        return false;
    if (frame->kind == FRAME_MANAGED && !frame->file && !frame_is_application(frame))
        return false;
    if (frame->file)
        return !text_matches(frame->file, STANDARD_SOURCES "|" SYSTEM_FOLDERS "|" INSTALLED_SOURCES
                                                           "|" LIBRARY_SOURCES);
    return frame->function && !text_matches(frame->function, LIBRARY_FUNCTIONS);
}

static struct stack without_inherited(const struct stack *stack)
{
    struct stack own = { stack ? stack->frames : NULL, 0, false, false };
    bool is_forked = false, is_spawned = false;

    for (; stack && own.count < stack->count; own.count++) {
        const struct frame *frame = &stack->frames[own.count];

        if (frame->kind != FRAME_MANAGED || !frame->file)
            continue;
        if (is_forked && text_matches(frame->file, FORK_SOURCES))
            break;
        if (is_spawned && text_matches(frame->file, NAMELESS_SOURCE))
            break;
        is_spawned = text_matches(frame->file, SPAWNED_SOURCES);
        is_forked = text_matches(frame->file, FORKED_SOURCES);
    }
    return own;
}

/* Unless the program itself was given as text, a library made such code, as it does for a proxy. */
static bool is_generated(const struct stack *stack, const struct frame *frame)
{
    const struct frame *outermost = stack->frames + stack->count - 1;

    if (!text_matches(frame->file, NAMELESS_SOURCE))
        return false;
    while (outermost > frame && (outermost->kind != FRAME_MANAGED || !outermost->file))
        outermost--;
    return !text_matches(outermost->file, NAMELESS_SOURCE "|*/threading.py");
}

static const struct frame *find_program(const struct stack *stack, size_t from)
{
    const struct stack own = without_inherited(stack);
    bool has_managed = stack_find_kind(stack, FRAME_MANAGED);

    for (size_t i = from; i < own.count; i++) {
        const struct frame *frame = &own.frames[i];

        /* Guesses among a runtime's frames pick up whatever its compiler left on the stack. */
        if (frame_is_own(frame) && !is_generated(&own, frame) &&
            !(frame->guessed && has_managed && frame->kind != FRAME_MANAGED))
            return frame;
    }
    return NULL;
}

const struct frame *stack_find_program(const struct stack *stack)
{
    return find_program(stack, 0);
}

/* PREFIX/bin/NAME, if it runs a package in PREFIX/lib. An installer wrote it for that package. */
static bool is_entry_script(const struct stack *stack, const struct frame *script)
{
    const char *folder = script->file ? text_basename(script->file) : NULL;
    size_t length = folder ? (size_t)(folder - script->file) : 0;

    if (length < strlen("/bin/") || !text_starts_with(folder - strlen("/bin/"), "/bin/"))
        return false;
    length -= strlen("bin/");
    for (const struct frame *frame = stack->frames; frame < script; frame++) {
        if (frame->file && strncmp(frame->file, script->file, length) == 0 &&
            text_matches(frame->file + length, "lib*/python*/*-packages/*"))
            return true;
    }
    return false;
}

/* Text that only runs more text, which calls a package: so a library starts its own workers. */
static bool is_bootstrapped(const struct stack *stack)
{
    size_t texts = 0;

    for (const struct frame *frame = stack->frames + stack->count; frame-- > stack->frames;) {
        if (frame->kind != FRAME_MANAGED)
            continue;
        if (!text_matches(frame->file, NAMELESS_SOURCE) ||
            !text_matches(frame->function, "<module>"))
            return texts > 1 && text_matches(frame->file, INSTALLED_SOURCES);
        texts++;
    }
    return false;
}

static bool is_installed(const struct stack *stack, const struct frame *frame)
{
    /* Rust's compiler writes a `main` that calls the user's through this. */
    if (frame > stack->frames && text_matches(frame[-1].function, "std::rt::lang_start*"))
        return true;
    return frame->is_installed || is_entry_script(stack, frame) ||
           (frame->module && text_matches(frame->module->path, HELPER_PROGRAMS)) ||
           (text_matches(frame->file, NAMELESS_SOURCE) && is_bootstrapped(stack));
}

const struct frame *stack_find_own(const struct stack *stack, size_t from)
{
    const struct frame *frame = find_program(stack, from);

    while (frame && is_installed(stack, frame))
        frame = find_program(stack, (size_t)(frame - stack->frames) + 1);
    return frame;
}

const struct frame *stack_find_place(const struct stack *stack)
{
    const struct stack own = without_inherited(stack);

    return stack_find_own(stack, 0) ?: stack_find_application(&own);
}

static bool is_in_package(const struct frame *frame)
{
    return text_matches(frame->file, INSTALLED_SOURCES "|" PACKAGE_SOURCES) ||
           (frame->module && text_matches(frame->module->path, INSTALLED_SOURCES)) ||
           (text_matches(frame->file, JVM_SOURCES) && !frame_is_standard(frame));
}

/* Whatever has called the user's code may be an interpreter, with more of it on other threads. */
static bool has_called(const struct module *module, const struct stack *users)
{
    for (const struct frame *frame = stack_find_program(users);
         frame < users->frames + users->count; frame++) {
        if (frame->module == module)
            return true;
    }
    return false;
}

/* A language's standard library is none: its timers and pools are there to run the user's code. */
bool stack_is_librarys(const struct stack *stack, const struct stack *users)
{
    const struct stack own = without_inherited(stack);
    const struct frame *root = stack_find_root(stack);
    bool is_managed = stack_find_kind(stack, FRAME_MANAGED), has_package = false;

    if (!stack || stack->truncated || (!is_managed && !root) || stack_find_program(stack))
        return false;
    for (const struct frame *frame = own.frames; frame < own.frames + own.count; frame++) {
        /*
         * A stripped program's frames have no names, and may be the user's. A crate that is
         * compiled into it may run the user's tasks, which no stack shows.
         */
        if (!is_managed && frame_may_be_own(frame) && (!frame->function || is_in_package(frame)))
            return false;
        has_package |= is_in_package(frame) || (users && frame->kind == FRAME_MANAGED &&
                                                !frame->file && !frame_is_standard(frame));
    }
    return has_package ||
           (!is_managed && users && !frame_may_be_own(root) && !has_called(root->module, users));
}
