/*
 * Messages between the watcher and its worker. One function describes each struct for both
 * directions. The worker has parsed the job's files, so what it sends is not trusted.
 */
#pragma once

#include "model/report.h"
#include "sample/capture.h"

#define WIRE_MAX_PACKET (UINT32_C(16) << 20)

struct wire {
    bool reading;
    bool broken; /* what was read made no sense; further reads give zeroes */
    uint8_t *data;
    size_t size, capacity, position;
    struct catalog *catalog;
};

enum message {
    MESSAGE_STACK,   /* becomes the stack of the next threads that say they have one */
    MESSAGE_THREAD,  /* a pid, a tid and the thread's results */
    MESSAGE_PROCESS, /* a pid and the process's results */
    MESSAGE_COMMAND,
    MESSAGE_CAPTURE, /* a pid, a tid and an enum capture_need: answered by struct capture_answer */
    MESSAGE_SOCKET,  /* a pid, a descriptor and an option: answered by a bool */
    MESSAGE_DONE,
};

/* The stack copy is sent only as far as it is used. */
struct capture_answer {
    enum stack_gap gap;
    struct thread_sample sample;
    struct capture capture;
};

/* Writes `value` and returns it; or reads a number, which must not exceed `limit`. */
uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t limit);

#define WIRE(wire, field, limit)                                                                   \
    ((field) = (__typeof__(field))wire_number(wire, (uint64_t)(field), (uint64_t)(limit)))

void wire_stack(struct wire *wire, const struct stack **stack);
void wire_thread(struct wire *wire, struct thread *thread); /* all its results but the stack */
void wire_process(struct wire *wire, struct process *process);
void wire_strings(struct wire *wire, string_vec *strings);
