/*
 * The handle is part of Node's Environment, which leads to a Realm, which keeps the function
 * processTimers() of lib/internal/timers.js. Among the variables around that is timerListMap, which
 * has a ring of timers for each delay. No offset on the way is exported, so each step is a search.
 */
#include "runtime/node/timers.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define ENVIRONMENT_WORDS 512
#define REALM_WORDS 192
#define MAX_SLOTS 4096
#define MAX_TIMERS 1024
#define MAX_CONTEXTS 3

enum {
    ARRAY_LENGTH = 8, /* a context starts as an array does */
    ARRAY_ITEMS = 16,
    CONTEXT_PREVIOUS = 24,
    OBJECT_ELEMENTS = 16,
    NUMBER_VALUE = 8,

    /* Properties lie in the order in which the constructors of TimersList and Timeout set them. */
    LIST_NEXT = 24,
    TIMER_DELAY = 24,
    TIMER_PREVIOUS = 32,
    TIMER_NEXT = 40,
    TIMER_CALLBACK = 56,
    TIMER_REPEAT = 72,
    TIMER_DESTROYED = 80,
    TIMER_REFERENCED = 88,
};

struct search {
    struct v8_frames *reader;
    const struct v8 *v8;
    const struct inspection *inspection;
    keeper_vec *keepers;
    unsigned timers; /* seen so far */
};

/* The word at `address`, if it could point into a heap; or 0. */
static uint64_t read_pointer(const struct search *search, uint64_t address)
{
    uint64_t word = memory_u64(search->v8->memory, address);
    const struct mapping *mapping = maps_at(&search->inspection->target->maps, word);

    return mapping && mapping->writable && !mapping->shared && !mapping->inode ? word : 0;
}

static uint64_t search_realm(const struct search *search, uint64_t realm)
{
    for (size_t i = 0; i < REALM_WORDS; i++) {
        uint64_t global = read_pointer(search, realm + i * WORD);
        uint64_t value = global && global % WORD == 0 ? read_pointer(search, global) : 0;

        if (!v8_is(search->v8, value, V8_TYPE_FUNCTION))
            continue;

        AUTO_FREE char *name = v8_function_name(search->v8, value);
        if (name && strcmp(name, "processTimers") == 0)
            return value;
    }
    return 0;
}

static uint64_t find_processor(const struct search *search, uint64_t handle)
{
    uint64_t function = 0;

    for (size_t i = 0; !function && i < ENVIRONMENT_WORDS; i++) {
        uint64_t realm = read_pointer(search, handle + i * WORD);

        if (realm && realm % WORD == 0)
            function = search_realm(search, realm);
    }
    return function;
}

/* 0 unless it is a number of milliseconds. */
static duration read_delay(const struct v8 *v8, uint64_t value)
{
    double delay = v8_is_object(value) ? 0 : v8_integer(value);

    if (v8_is(v8, value, V8_TYPE_NUMBER))
        memory_read(v8->memory, value - 1 + NUMBER_VALUE, &delay, sizeof delay);
    return delay >= 1 && delay <= INT32_MAX ? (duration)delay * MILLISECOND : 0;
}

static void add_timer(const struct search *search, uint64_t timer)
{
    const struct v8 *v8 = search->v8;
    struct frame callback =
        v8_frames_describe(search->reader, search->inspection, v8_word(v8, timer, TIMER_CALLBACK));

    VEC_PUSH(search->keepers,
             (struct keeper){
                 .kind = read_delay(v8, v8_word(v8, timer, TIMER_REPEAT)) ? KEEPER_INTERVAL
                                                                          : KEEPER_TIMER,
                 .period = read_delay(v8, v8_word(v8, timer, TIMER_DELAY)),
                 .function = callback.function,
                 .file = callback.file,
                 .line = callback.line,
             });
}

/* Whatever is not such a ring fails the first test. No timer in one is destroyed. */
static void read_ring(struct search *search, uint64_t list)
{
    const struct v8 *v8 = search->v8;

    for (uint64_t previous = list, timer = v8_word(v8, list, LIST_NEXT);
         timer != list && v8_word(v8, timer, TIMER_PREVIOUS) == previous &&
         read_delay(v8, v8_word(v8, timer, TIMER_DELAY)) && search->timers++ < MAX_TIMERS;
         previous = timer, timer = v8_word(v8, timer, TIMER_NEXT)) {
        if (v8_word(v8, timer, TIMER_REFERENCED) != v8_word(v8, timer, TIMER_DESTROYED))
            add_timer(search, timer);
    }
}

static uint64_t read_slot(const struct v8 *v8, uint64_t array, int64_t index)
{
    return v8_word(v8, array, ARRAY_ITEMS + index * (int64_t)WORD);
}

static int32_t count_slots(const struct v8 *v8, uint64_t array)
{
    uint64_t length = v8_word(v8, array, ARRAY_LENGTH);

    /* Later versions have a plain number in the lower half. */
    return MIN(v8_integer(length) ?: (int32_t)length, MAX_SLOTS);
}

/* An object's numbered properties are in an array or a hash table, and either will do. */
static void search_context(struct search *search, uint64_t context)
{
    const struct v8 *v8 = search->v8;

    for (int32_t i = 0, count = count_slots(v8, context); i < count && !search->timers; i++) {
        uint64_t object = read_slot(v8, context, i);
        uint64_t elements = v8_word(v8, object, OBJECT_ELEMENTS);
        int32_t slots = v8_is(v8, object, V8_TYPE_OBJECT) ? count_slots(v8, elements) : 0;

        for (int32_t slot = 0; slot < slots; slot++) {
            if (v8_is(v8, read_slot(v8, elements, slot), V8_TYPE_OBJECT))
                read_ring(search, read_slot(v8, elements, slot));
        }
    }
}

bool node_timers_list(struct v8_frames *reader, const struct inspection *inspection,
                      uint64_t handle, keeper_vec *keepers)
{
    const struct v8 *v8 = &reader->v8;
    struct search search = { reader, v8, inspection, .keepers = keepers };
    size_t known = keepers->count;

    if (!v8->memory)
        v8_load(&reader->v8, inspection);
    if (v8->obstacle)
        return false;

    uint64_t context = v8_field(v8, find_processor(&search, handle), V8_FUNCTION_CONTEXT);
    for (int i = 0; i < MAX_CONTEXTS; i++) {
        search_context(&search, context);
        context = v8_word(v8, context, CONTEXT_PREVIOUS);
    }
    return keepers->count > known;
}
