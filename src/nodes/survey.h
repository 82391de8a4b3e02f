/* Looking at a scheduler's running jobs from another host, on all their nodes at once. */
#pragma once

#include "nodes/gather.h"
#include "nodes/probes.h"

/* All zeroes is an empty one. */
struct survey {
    located_job_vec jobs;
    string_vec command;
    struct probes probes;
    struct catalog *catalog;     /* of all its looks */
    struct labels named_silent;  /* the nodes whose silence has been explained */
    struct labels named_missing; /* the same for jobs */
    bool is_incomplete;          /* some job or node is missing from a look */
};

/*
 * Finds the jobs, and starts `hangdog probe` with these options on their nodes. It says what goes
 * wrong. False if there is nothing to look at.
 */
bool survey_begin(struct survey *survey, const string_vec *ids, const string_vec *options,
                  duration watch_limit);

/*
 * Fills an empty gathering with one look at each job, joined but not judged. A silent node counts
 * as unknown, and a job of which no node has anything is left out, with a message.
 */
void survey_look(struct survey *survey, struct gathering *gathering);

void survey_clear(struct survey *survey);
