/* The ledger of hung jobs, in the format of hangdog-ledger(5): one JSON object a line. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "base/names.h"

#define LEDGER_FORMAT 1
#define LEDGER_MAX_LINE_KIB 64

enum outcome {
    OUTCOME_HUNG, /* it still was */
    OUTCOME_RECOVERED,
    OUTCOME_CANCELLED,
    OUTCOME_REQUEUED,
    OUTCOME_SIGNALLED,
    OUTCOME_FINISHED,
    OUTCOME_GONE, /* something other than hangdog ended it */
    OUTCOME_UNKNOWN,
};
extern const struct names outcome_names;

/* That a job was stuck from `since` until `time`. NULL or 0: not known. */
struct ledger_entry {
    time_t since, time;
    const char *host, *scheduler, *job, *user, *queue, *account;
    int cpus, gpus;
    const char *kind, *place;
    uint64_t fingerprint;
    enum outcome outcome;

    cJSON *json; /* owns the strings of one that was decoded */
};

/* One line, with its newline. The caller owns it. */
char *ledger_encode(const struct ledger_entry *entry);

/* Returns NULL, or what is wrong, which the caller owns. Clear the entry either way. */
char *ledger_decode(const char *line, struct ledger_entry *entry);
void ledger_entry_clear(struct ledger_entry *entry);

struct ledger_reader {
    void (*take)(const struct ledger_entry *entry, void *context);
    void (*complain)(size_t line, const char *fault, void *context);
    void *context;
};

/* Reads to the end, and goes on after a damaged line. A line may have clush's "node1: ". */
void ledger_read(FILE *file, const struct ledger_reader *reader);
