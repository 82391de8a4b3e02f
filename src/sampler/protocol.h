/*
 * What a sampler and its worker say to each other. The worker always speaks first, and waits for
 * the answer to a request. Each function works in both directions: see worker/wire.h.
 */
#pragma once

#include "sample/capture.h"
#include "sampler/sampler.h"
#include "worker/link.h"

/* The worker's order. */
struct brief {
    struct sampler_settings settings;
    duration start;    /* of the first round, by duration_now(); it also seeds the jitter */
    pid_t reaper;      /* the job's, or 0 */
    bool has_children; /* the job is more than its root */
    bool must_ask;     /* under Yama, only the watcher may read `syscall` */
    bool avoid_files;  /* an earlier worker is stuck on one, or crashed on one */
    size_t room;       /* in bytes, for stacks that the watcher has yet to see */
};

enum speech {
    SPEECH_SAMPLE,  /* a struct sample */
    SPEECH_WARNING, /* a string */
    SPEECH_LEAVE,   /* a pid: it has ended or called exec, and is no longer read */
    SPEECH_NEWS,    /* a struct news; answered by a struct roster, with its descriptors */
    SPEECH_TRAP,    /* a pid and a tid; answered by whether it is leaving, and any perf_open() */
    SPEECH_SIGHT,   /* a pid, a tid and whether to stop it; answered by a struct sighting */
};

struct news {
    uint64_t rounds;
    duration length;
    bool has_seen_fork; /* so the job's processes should be listed at once */
    enum farewell {
        FAREWELL_NONE,
        FAREWELL_DONE,
        FAREWELL_WORN, /* it has used up its memory, and another should go on */
    } farewell;        /* any but the first gets no answer */
};

/* A process that the worker is to read too. It has three descriptors, as in struct target. */
struct newcomer {
    pid_t pid, live_tid;
    char *status;
};

struct roster {
    bool is_over;
    VEC(struct newcomer) newcomers;
};

/* A thread at one instant, as the watcher found it. */
struct sighting {
    struct counters counters; /* from just before */
    struct call call;
    enum stack_gap gap;   /* GAP_NONE if it ran, and the capture is of a stop */
    bool hit_call;        /* that stop made a call fail, which was started again */
    bool is_disowned;     /* its process is now for another worker, and this one is told nothing */
    duration stop_length; /* from the sight of it running until it was let go; or 0 */
    struct capture capture;
};

void protocol_wire_brief(struct wire *wire, struct brief *brief);
void protocol_wire_news(struct wire *wire, struct news *news);
void protocol_wire_roster(struct wire *wire, struct roster *roster);
void protocol_wire_sighting(struct wire *wire, struct sighting *sighting);
