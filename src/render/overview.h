/* Many reports as text: each bug once, with where it happened. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

/* If verbose, with all the evidence and the first culprit's stack. */
void overview_print(FILE *out, const struct digest *digest, bool is_verbose);
void overview_print_mpi_job(FILE *out, const struct mpi_job *mpi_job);

/* Every thread's stack, merged into one tree. */
void overview_print_stacks(FILE *out, const struct digest *digest);

/* Words that the page and Markdown share. The caller owns each result, and must clean it before
 * output. */
char *overview_title(const struct digest *digest);  /* "hung: 200 jobs, 1 bug; 3 suspect jobs" */
char *overview_count(const struct bug *bug);        /* "10 jobs (2 suspect, 1 recovered)" */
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

#define OVERVIEW_PLACES 4 /* of a finding, the most that are shown unfolded */

/* Who else waits, and then the doubt. The lines are the finding's. */
typedef VEC(const char *) line_vec;
line_vec overview_remarks(const struct finding *finding);

enum column {
    COLUMN_JOB,
    COLUMN_NAME,
    COLUMN_USER,
    COLUMN_HOST,
    COLUMN_SEEN,
    COLUMN_STATE,
    COLUMN_DONE,
    COLUMN_BUG,
    COLUMNS,
};
extern const char *const overview_columns[COLUMNS];

struct row {
    char *cells[COLUMNS]; /* NULL: empty */
    const struct roster_job *job;
};

struct table {
    VEC(struct row) rows;
    bool has[COLUMNS]; /* the column says something */
};

/* A row for each job that has a finding: the failed, the suspect and the recovered, each by time.
 */
struct table overview_jobs(const struct digest *digest);
void table_clear(struct table *table);
