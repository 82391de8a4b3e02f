/* Many reports as text: each bug once, with where it happened. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

void overview_print(FILE *out, const struct digest *digest);

/* Every thread's stack, merged into one tree. */
void overview_print_stacks(FILE *out, const struct digest *digest);

/* For samples of one job: each thread's share of time per kind of wait. */
void overview_print_shares(FILE *out, const struct digest *digest);

/* Words that the page shares. The caller owns each result, and must clean it before output. */
char *overview_headline(const struct digest *digest); /* "200 jobs, 1 bug" */
char *overview_extent(const struct digest *digest); /* "1000 reports from node[01-17]: 200 hung" */
char *overview_period(struct timespec first, struct timespec last);
char *overview_mpi_job_title(const struct mpi_job *mpi_job);

struct fact {
    const char *name;
    char *value;
};
typedef VEC(struct fact) fact_vec;

/* When, where and to whom a bug happened. */
fact_vec overview_facts(const struct bug *bug);
void fact_vec_clear(fact_vec *facts);
