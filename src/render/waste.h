/* What hung jobs have cost, from any number of ledgers. No moment of a job is counted twice. */
#pragma once

#include "base/labels.h"
#include "base/names.h"
#include "format/ledger.h"

enum waste_key {
    WASTE_BY_USER,
    WASTE_BY_QUEUE,
    WASTE_BY_ACCOUNT,
    WASTE_BY_OUTCOME,
    WASTE_BY_BUG,
    WASTE_KEYS,
};
extern const struct names waste_key_names;

struct waste_row {
    const char *key;
    char *remark; /* what a bug is, and where; or NULL */
    size_t jobs;
    double core_seconds, gpu_seconds;
    uint64_t last_job; /* that `jobs` includes */
};

struct waste_table {
    struct labels keys;
    VEC(struct waste_row) rows; /* by the index of their key; once concluded, the costliest first */
};

/* A time for which a job was stuck. */
struct waste_span {
    uint64_t job; /* a hash of its name */
    time_t since, until;
    int cpus, gpus;
    time_t seen_at; /* `until`, before any limit */
    enum outcome outcome;
    uint32_t rows[WASTE_KEYS];
};

/* Set the first two members, or neither, and leave the rest zero. */
struct waste {
    time_t since, until; /* only the time between them counts; 0: no limit */
    size_t entries, faults;
    VEC(struct waste_span) spans; /* once concluded, those of one job do not overlap */
    struct waste_table tables[WASTE_KEYS];

    /* Once concluded. */
    struct waste_row total;
    struct waste_row unsized; /* the jobs whose cores are not known, and count as one */
    time_t first, last;
};

/* Adds a ledger, and says under that name what is wrong with it. NULL: it says nothing. */
void waste_read(struct waste *waste, FILE *file, const char *name);

void waste_conclude(struct waste *waste);
double waste_core_hours(const struct waste_row *row);
double waste_gpu_hours(const struct waste_row *row);

/* The core-seconds in each of `count` periods of `length` seconds. The caller owns the result. */
double *waste_spread(const struct waste *waste, time_t start, time_t length, size_t count);

void waste_clear(struct waste *waste);
