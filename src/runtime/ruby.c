/* Ruby (CRuby). It catches most signals just to raise an exception, whether or not they are
 * trapped. */
#include <fcntl.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "runtime/reader.h"

#define PROGRAMS "ruby|ruby[0-9]*"
#define LIBRARIES "libruby*"
#define RUNTIME_FILES PROGRAMS "|" LIBRARIES

#define RAISED_SIGNALS (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGALRM) | USER_SIGNALS | END_REQUESTS)
#define WAKE_SIGNAL SIGVTALRM /* it interrupts a thread's system call, and cannot be trapped */

#define MAX_VARIABLES_SIZE (1 << 20)
#define VM_WORDS 256 /* the traps lie within so many */
#define FIRST_REALTIME_SIGNAL 32

/* The first field of rb_vm_t is an object of the type "VM" that wraps it. */
static bool is_vm(struct memory *memory, uint64_t vm)
{
    enum {
        WRAPPER_TYPE = 2, /* or the next word */
        WRAPPER_DATA = 4
    };
    uint64_t wrapper[WRAPPER_DATA + 1];

    if (!memory_read(memory, memory_u64(memory, vm), wrapper, sizeof wrapper) ||
        wrapper[WRAPPER_DATA] != vm)
        return false;

    uint64_t type = wrapper[WRAPPER_TYPE] ?: wrapper[WRAPPER_TYPE + 1];
    return memory_string_is(memory, memory_u64(memory, type), "VM");
}

/* Since 3.3 the variable is not exported. It is in .bss, which follows the file's mappings. */
static uint64_t find_vm(const struct inspection *inspection, const struct mapping *code)
{
    const struct target *target = inspection->target;
    uint64_t variable = code_find_symbol(inspection->code, code, "ruby_current_vm_ptr");
    const struct mapping *bss = code;

    if (variable)
        return memory_u64(target->memory, variable);
    while (bss && bss->inode == code->inode)
        bss = maps_at(&target->maps, bss->end);
    if (!bss)
        return 0;
    for (uint64_t at = bss->start; at < bss->end && at - bss->start < MAX_VARIABLES_SIZE;
         at += WORD) {
        uint64_t vm = memory_u64(target->memory, at);

        if (maps_at(&target->maps, vm) && is_vm(target->memory, vm))
            return vm;
    }
    return 0;
}

/* An st_table's second word points to functions in Ruby's file. An object's points to its class. */
static bool is_hash_table(const struct target *target, const struct mapping *code, uint64_t address)
{
    const struct mapping *type =
        address ? maps_at(&target->maps, memory_u64(target->memory, address + WORD)) : NULL;

    return type && type->inode == code->inode;
}

/*
 * The VM has an array of traps, by signal. Its offset differs between builds, but it always follows
 * a hash table, and its realtime half is empty. If it is not found, any signal may be trapped.
 */
static uint64_t read_trapped_signals(const struct inspection *inspection)
{
    const struct target *target = inspection->target;
    const struct mapping *code =
        maps_find_code(&target->maps, LIBRARIES) ?: maps_find_code(&target->maps, PROGRAMS);
    uint64_t words[VM_WORDS];
    const uint64_t *traps = NULL;
    uint64_t trapped = 0;

    if (!code || !memory_read(target->memory, find_vm(inspection, code), words, sizeof words))
        return ALL_SIGNALS;
    for (const uint64_t *word = words; word < words + VM_WORDS; word++) {
        if (is_hash_table(target, code, *word)) {
            traps = word + 1;
            trapped = 0;
        } else if (traps && *word && word - traps >= FIRST_REALTIME_SIGNAL) {
            traps = NULL;
        } else if (traps && *word && word > traps) {
            trapped |= SIGNAL_BIT(word - traps);
        } else if (traps && word - traps == NSIG - 1) {
            return trapped;
        }
    }
    return ALL_SIGNALS;
}

/* Until 3.2 Ruby keeps a POSIX timer, with which it repeats the signal until the thread wakes. */
static bool has_other_timer(const struct target *target)
{
    AUTO_FREE char *timers = proc_slurp(AT_FDCWD, NULL, "/proc/%d/timers", target->tid);

    for (const char *at = timers; at && (at = proc_field(at, "signal:"));) {
        if (strtol(at, NULL, 10) != WAKE_SIGNAL)
            return true;
    }
    return !timers;
}

/* Since 3.3. Where Ruby's threads share native ones, it keeps their sleeps and descriptors too. */
static bool is_timer_thread(const struct thread *thread)
{
    const struct frame *root = stack_find_root(thread->stack);

    return root && root == stack_find_outside_system(thread->stack) &&
           text_matches(frame_module_name(root), RUNTIME_FILES) && thread->wait.kind == WAIT_POLL;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    /* The VM is gone by the time of exit(), and its traps with it. */
    process->reserved_signals |=
        RAISED_SIGNALS & ~(process->phase == PHASE_EXITING ? 0 : read_trapped_signals(inspection));
    process->has_timer = process->has_timer && has_other_timer(inspection->target);
    VEC_EACH (thread, &process->threads) {
        if (is_timer_thread(thread))
            thread->role = ROLE_DELEGATE;
    }
}

const struct runtime ruby_runtime = {
    .name = "ruby",
    .programs = PROGRAMS,
    .libraries = LIBRARIES,
    .functions = "rb_*|ruby_*",
    .reserved_signals = SIGNAL_BIT(WAKE_SIGNAL),
    .classify = classify,
};
