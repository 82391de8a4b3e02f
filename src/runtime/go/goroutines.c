#include "runtime/go/goroutines.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/reader.h"

#define MAX_GOROUTINES 500000
#define MAX_CHANNELS (UINT64_C(1) << 21)

/* Where these start goroutines, they never call the application, but for its finalizers. */
#define OWN_STARTS "runtime.*|os/signal.*|unique.*"

/* net/http keeps a connection for the next request, and reads it only to see it closed. */
#define HTTP "net/http.*|net/http/*"
#define HTTP_KEEPERS "net/http.(?persistConn).*Loop|net/http*ClientConn).readLoop"

enum status {
    STATUS_RUNNING = 2,
    STATUS_SYSCALL = 3,
    STATUS_WAITING = 4,
    STATUS_DEAD = 6,
    STATUS_COPYING = 8,
    STATUS_LEAKED = 10,
    STATUS_DEAD_EXTRA = 11,
    STATUS_MASK = 0xfff, /* without the bit that the collector sets while it scans the stack */
};

/* Older releases say "semacquire" for all that `sync` has, so each row also names its methods. */
static const struct {
    const char *texts;
    enum gowait wait;
    enum wait_kind kind;
} meanings[] = {
    { "chan *|select*|sync.Cond.Wait|coroutine", GO_PEER, WAIT_COND },
    { "sync.Mutex.*|sync.(?Mutex).*", GO_PEER, WAIT_MUTEX },
    { "sync.RWMutex.*|sync.(?RWMutex).*", GO_PEER, WAIT_RWLOCK },
    { "sync.WaitGroup.*|sync.(?WaitGroup).*", GO_PEER, WAIT_BARRIER },
    { "semacquire", GO_PEER, WAIT_SEMAPHORE },
    { "sleep", GO_PEER, WAIT_SLEEP },
    { "IO wait", GO_IO, WAIT_POLL },
};

static const struct goreason *find_reason(struct goroutines *all, const struct golayout *layout,
                                          uint8_t number)
{
    struct goreason *reason = &all->reasons[number];

    if (reason->is_read)
        return reason;

    AUTO_FREE char *text = golayout_reason(layout, number);
    *reason = (struct goreason){ catalog_string(layout->module->catalog, text), GO_UNKNOWN,
                                 WAIT_OTHER, true };
    ARRAY_EACH (meaning, meanings) {
        if (text_matches(text, meaning->texts)) {
            reason->wait = meaning->wait;
            reason->kind = meaning->kind;
        }
    }
    return reason;
}

enum wait_kind goroutine_wait_kind(const struct goroutine *goroutine, const struct stack *stack)
{
    enum wait_kind kind = goroutine->reason->kind;

    for (size_t i = 0; kind == WAIT_SEMAPHORE && stack && i < stack->count; i++) {
        ARRAY_EACH (meaning, meanings) {
            if (text_matches(stack->frames[i].function, meaning->texts))
                kind = meaning->kind;
        }
    }
    return kind;
}

static uint64_t element_type(const struct golayout *layout, uint64_t sudog)
{
    return golayout_get(layout, golayout_get(layout, sudog, SUDOG_CHANNEL), CHANNEL_TYPE);
}

char *goroutine_object(const struct goroutine *goroutine, const struct golayout *layout)
{
    uint64_t sudog = goroutine->reason && goroutine->reason->kind == WAIT_COND
                         ? golayout_get(layout, goroutine->address, G_WAITING)
                         : 0;
    AUTO_FREE char *type = sudog && !golayout_get(layout, sudog, SUDOG_NEXT)
                               ? golayout_type_name(layout, element_type(layout, sudog))
                               : NULL;

    return type ? alloc_format("channel of %s", type) : NULL;
}

/* A channel that cannot be read may be one. */
static bool awaits_signal(const struct goroutines *all, const struct golayout *layout)
{
    uint64_t count = 0, other_type = 0;

    VEC_EACH (goroutine, &all->list) {
        if (!goroutine->reason || goroutine->reason->kind != WAIT_COND)
            continue;
        for (uint64_t sudog = golayout_get(layout, goroutine->address, G_WAITING); sudog;
             sudog = golayout_get(layout, sudog, SUDOG_NEXT)) {
            uint64_t type = element_type(layout, sudog);

            if (++count > MAX_CHANNELS)
                return true;
            if (type && type == other_type)
                continue;

            AUTO_FREE char *name = golayout_type_name(layout, type);
            if (!name || text_matches(name, "os.Signal"))
                return true;
            other_type = type;
        }
    }
    return false;
}

static const char *start_of(const struct goplace *start)
{
    return start ? start->frames[start->count - 1].function : NULL;
}

/* One that the standard library has started is a task while it is in the application's code. */
static bool is_task(const struct goroutine *goroutine, const struct goplace *start,
                    const struct golayout *layout, struct code *code)
{
    if (goroutine->id == MAIN_GOROUTINE || !start || !start->is_standard)
        return true;
    if (!goroutine->position.pc || ARCH_HAS_LINK_REGISTER)
        return !text_matches(start_of(start), OWN_STARTS);
    return !goframes_are_standard(layout->module, code, goroutine->position);
}

static void read_state(struct goroutine *goroutine, enum status status, struct goroutines *all,
                       const struct golayout *layout, const struct inspection *inspection)
{
    uint64_t g = goroutine->address;

    if (status == STATUS_RUNNING || status == STATUS_SYSCALL || status == STATUS_COPYING)
        goroutine->thread = reader_thread(
            inspection, (pid_t)golayout_get(layout, golayout_get(layout, g, G_M), M_TID));
    if (status == STATUS_SYSCALL) {
        goroutine->wait = GO_CALL;
        goroutine->position = (struct goposition){ golayout_get(layout, g, G_SYSCALL_PC),
                                                   golayout_get(layout, g, G_SYSCALL_SP) };
    } else if (status != STATUS_RUNNING && status != STATUS_COPYING) {
        goroutine->position =
            (struct goposition){ golayout_get(layout, g, G_PC), golayout_get(layout, g, G_SP) };
    }
    if (status == STATUS_WAITING || status == STATUS_LEAKED) {
        goroutine->reason = find_reason(all, layout, (uint8_t)golayout_get(layout, g, G_REASON));
        goroutine->wait = goroutine->reason->wait;
    }
}

/* While a request is under way, some goroutine other than a keeper is in net/http. */
static bool has_only_idle_connections(const struct goroutines *all, const struct golayout *layout,
                                      struct code *code)
{
    VEC_EACH (goroutine, &all->list) {
        if (!goroutine->position.pc)
            return false;

        const struct stack *stack = goframes_at(layout->module, code, goroutine->position);
        if ((goroutine->is_task || !stack_find_method(stack, HTTP_KEEPERS)) &&
            (goroutine->wait == GO_IO || stack->truncated || stack_find_method(stack, HTTP)))
            return false;
    }
    return true;
}

void goroutines_read(struct goroutines *all, const struct golayout *layout,
                     const struct inspection *inspection)
{
    size_t signal_loop = SIZE_MAX;
    struct goslice slice;

    VEC_FREE(&all->list);
    *all = (struct goroutines){ 0 };
    all->is_whole = golayout_slice(layout, layout->goroutines, MAX_GOROUTINES, &slice);
    for (uint64_t i = 0, count = all->is_whole ? slice.count : 0; i < count; i++) {
        uint64_t g = golayout_item(layout, slice, i);
        enum status status = golayout_get(layout, g, G_STATUS) & STATUS_MASK;
        struct goroutine goroutine = { .address = g, .id = golayout_get(layout, g, G_ID) };

        if (status == STATUS_DEAD || status == STATUS_DEAD_EXTRA)
            continue;
        if (!goroutine.id || golayout_get(layout, g, G_SELF) != g) {
            all->is_whole = false;
            continue;
        }

        const struct goplace *start =
            gocode_place(layout->module, golayout_get(layout, g, G_START));
        read_state(&goroutine, status, all, layout, inspection);
        goroutine.is_task = is_task(&goroutine, start, layout, inspection->code);
        all->awaits_io |= goroutine.wait == GO_IO;
        if (text_matches(start_of(start), "os/signal.loop"))
            signal_loop = all->list.count;
        VEC_PUSH(&all->list, goroutine);
    }
    all->awaits_io = all->awaits_io && !has_only_idle_connections(all, layout, inspection->code);
    if (signal_loop != SIZE_MAX) {
        all->signal_loop = &all->list.items[signal_loop];
        all->awaits_signal = awaits_signal(all, layout);
    }
}

const struct goroutine *goroutines_on(const struct goroutines *all, const struct thread *thread)
{
    VEC_EACH (goroutine, &all->list) {
        if (goroutine->thread == thread)
            return goroutine;
    }
    return NULL;
}
