/* What the screen knows of the jobs, and what the user has chosen. */
#pragma once

#include "top/board.h"

enum unfolding {
    UNFOLDING_AS_FITS,
    UNFOLDING_CLOSED,
    UNFOLDING_FULL,
};

struct view_job {
    struct slot *slot;
    struct seat seat;
    struct card card;
    struct view_wish wish;
    uint64_t seat_seen, card_seen;
    enum unfolding unfolding;
    bool has_rung;
};

/* A job's own line, or one of its rows. */
struct cursor {
    uint64_t job; /* the seat's number, or 0 */
    uint64_t row; /* its key, or 0 */
};

struct view {
    struct board *board;
    struct scouting survey;
    uint64_t survey_seen;
    VEC(struct view_job *) slots; /* as on the board */
    VEC(struct view_job *) jobs;  /* those that are shown, the stuck ones first */
    bool is_complete;             /* no job is still too new to be shown */
    duration now;

    uint64_t sheets; /* how many have been asked for */
    uint64_t sheet_seen;
};

/* Takes whatever is new on the board. It never waits. */
void view_update(struct view *view);

/* NULL if it is no longer shown. */
struct view_job *view_find(const struct view *view, uint64_t number);

/* For how long its watcher has been silent, if that is too long to go by its card; or 0. */
duration view_silence(const struct view *view, const struct view_job *job);

/* VERDICT_UNKNOWN for one that has ended, or whose card is old. */
enum verdict view_verdict(const struct view *view, const struct view_job *job);

void view_want_threads(struct view_job *job, bool is_wanted);

/* Asks for the stack of the row with this key, or for the report if it is 0. */
void view_ask_for_sheet(struct view *view, struct view_job *job, uint64_t row);

/* The answer, which the caller owns, when it has come; or NULL. */
char *view_take_sheet(struct view *view, const struct view_job *job);

void view_clear(struct view *view);
