/*
 * A stream of samples of one job: in each round, what every thread does and where. Workers take the
 * rounds by their own clock and send them in batches, so a job that is slow to read holds up
 * neither the caller nor another sampler. docs/profiles.md has the method.
 *
 *     while (!sampler_is_done(sampler)) {
 *         poll(&(struct pollfd){ sampler_fd(sampler), POLLIN, 0 }, 1, -1);
 *         for (struct sample sample; sampler_next(sampler, &sample);)
 *             profile_add(&profile, &sample);
 *     }
 */
#pragma once

#include "model/profile.h"
#include "worker/dispatch.h"

struct sampler_settings {
    duration interval;       /* between rounds, on average */
    duration latency;        /* how long a worker may keep a sample before it sends it */
    uint64_t rounds;         /* it is done after so many; or 0 */
    duration length;         /* or after so long; or 0 */
    int thrift;              /* unless 0, rounds fall out to keep to one part in so many of a CPU */
    bool tells_only_changes; /* a thread's sample then holds until its next, or its end */
    struct read_settings read; /* of these, only `stop`, the lines and `debuginfod` count */
};

struct sampler;

/*
 * It borrows the job, and the snapshot, which gets only warnings and new entries of its catalog.
 * Under Yama the caller must be an ancestor of the job. It must answer sampler_fd() promptly, as
 * workers ask it for what they may not do themselves.
 */
struct sampler *sampler_start(struct job *job, const struct sampler_settings *settings,
                              struct snapshot *snapshot);

/* It is readable when sampler_next() has something to do, and at least once a second. */
int sampler_fd(const struct sampler *sampler);

/* False if no more have come yet. It does not wait. Each thread's come in the order of time. */
bool sampler_next(struct sampler *sampler, struct sample *sample);

/* Sets the profile's interval, length and rounds, as of the samples that have come. */
void sampler_describe(const struct sampler *sampler, struct profile *profile);

/* Asks for the last samples, which come within the latency. */
void sampler_finish(struct sampler *sampler);

/* Whether all samples have been taken from it: the job has ended, or a limit was reached. */
bool sampler_is_done(const struct sampler *sampler);

/* Whether it has had to leave out some process. The warnings say why. */
bool sampler_is_partial(const struct sampler *sampler);

/* Whether a worker that it has given up is yet to die. Another sampler would not know of that. */
bool sampler_is_stuck(struct sampler *sampler);

void sampler_free(struct sampler *sampler);
