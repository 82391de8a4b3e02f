/* Samples of threads, and the profile that adds them up. See sampler/sampler.h for their source. */
#pragma once

#include "model/snapshot.h"
#include "model/type.h"

/* What a thread does at one instant. */
enum activity {
    ACTIVITY_UNREAD, /* not even that could be read */
    ACTIVITY_RUNS,   /* on a CPU */
    ACTIVITY_QUEUED, /* ready to run, but kept off the CPU */
    ACTIVITY_WAITS,  /* asleep in the kernel */
    ACTIVITY_STOPPED,
};
extern const struct names activity_names;

/* All that is of one instant. */
struct posture {
    enum activity activity;
    enum wait_kind wait;       /* a thread that runs has one too, if it spins in a wait */
    const struct stack *stack; /* in the catalog; or NULL, and `gap` says why */
    enum stack_gap gap;
    const char
        *call; /* in the catalog: see call_name(), if the text of the line was read; or NULL */
};

/* Which thread it is. The names are in the catalog, and may change from sample to sample. */
struct sampled_thread {
    pid_t pid, tid;
    const char *process, *name;
    bool is_service; /* a runtime's own, such as its collector's */
};

/* One thread, found alike in `count` rounds in a row. Times count from the start of sampling. */
struct sample {
    struct sampled_thread thread;
    struct posture posture;
    duration begin, end;
    uint64_t count;
};

/* How often a thread was found in one posture. */
struct tally {
    struct posture posture;
    uint64_t count;
};

/* A stretch of a thread's timeline. */
struct spell {
    duration begin, end;
    enum activity activity;
    enum wait_kind wait;
};

/* One thread's part of a profile. */
struct track {
    struct sampled_thread thread; /* with ids of 0 if it stands for many: see PROFILE_MAX_TRACKS */
    uint64_t count;               /* the sum of its tallies' */
    VEC(struct tally) tallies;    /* in no order that means anything */
    VEC(struct spell) spells;     /* by time; there may be gaps between them */
};

#define PROFILE_MAX_COUNT ((int64_t)UINT32_MAX << 8) /* of a tally, or of the rounds */

/* Past so many, new threads share one track for each program, which has no timeline. */
#define PROFILE_MAX_TRACKS 16384

/* Of all tracks. Past so many, timelines keep only every second of the instants that they have. */
#define PROFILE_MAX_SPELLS 65536

/* All zeroes is an empty one. Its stacks and names belong to the catalog of its samples. */
struct profile {
    duration interval;        /* between rounds, on average: what one count stands for */
    duration length;          /* of the time that was sampled */
    uint64_t rounds;          /* each has one sample of every thread */
    VEC(struct track) tracks; /* by pid, tid and process */

    duration grain; /* spells begin and end at multiples of this; 0 while none has been thinned */
    size_t spells;
};

extern const struct type sample_type, profile_type;

/* A thread's samples must come in the order of their times. */
void profile_add(struct profile *profile, const struct sample *sample);

/* Adds to the timeline alone, as when profiles are merged. */
void profile_add_spell(struct profile *profile, struct sampled_thread thread, struct spell spell);

/* How many rounds fell out, because hangdog was reading files or got no CPU. */
uint64_t profile_count_missed(const struct profile *profile);

void profile_clear(struct profile *profile);
