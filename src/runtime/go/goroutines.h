/* The goroutines of a process, and what they wait for. */
#pragma once

#include "runtime/go/goframes.h"
#include "runtime/go/golayout.h"
#include "runtime/runtime.h"

enum gowait {
    GO_READY,  /* it runs, or is ready to */
    GO_CALL,   /* it is in a system call or in C code, on its thread */
    GO_PEER,   /* only another goroutine, a timer or a signal's delivery can wake it */
    GO_IO,     /* the thread that polls the descriptors will wake it */
    GO_UNKNOWN /* for a reason that is the runtime's own, or not known */
};

struct goroutine {
    uint64_t address, id;
    enum gowait wait;
    const struct goreason *reason; /* NULL unless it is parked */
    struct thread *thread;         /* NULL if it is on none */
    struct goposition position;    /* all zero while it runs */
    bool is_task;                  /* it is the application's */
};

struct goreason {
    const char *text; /* in the catalog: "chan receive" */
    enum gowait wait;
    enum wait_kind kind;
    bool is_read;
};

struct goroutines {
    VEC(struct goroutine) list;
    bool is_whole;
    bool awaits_io;     /* one of them does, be it a task or not */
    bool awaits_signal; /* one of them waits on a channel of os.Signal */
    const struct goroutine *signal_loop;
    struct goreason reasons[UINT8_MAX + 1];
};

/* Replaces what `all` holds, which at first is zeroes. It must not move afterwards. */
void goroutines_read(struct goroutines *all, const struct golayout *layout,
                     const struct inspection *inspection);

/* The goroutine that is on the thread, or NULL. */
const struct goroutine *goroutines_on(const struct goroutines *all, const struct thread *thread);

/* The kind of a parked one's wait. Its stack, which may be NULL, can tell more than its reason. */
enum wait_kind goroutine_wait_kind(const struct goroutine *goroutine, const struct stack *stack);

/* "channel of int", if it waits on just one; otherwise NULL. The caller owns it. */
char *goroutine_object(const struct goroutine *goroutine, const struct golayout *layout);
