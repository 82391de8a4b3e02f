/*
 * The memory that the processes of `top` share. Each part has one writer, and no reader ever waits
 * for it, so a watcher that is stuck in the kernel holds up nothing but its own card.
 */
#pragma once

#include "device/readings.h"
#include "model/report.h"
#include "render/doing.h"

#define BOARD_SLOTS 512
#define CARD_ROWS 64
#define CARD_NOTES 12
#define CARD_SPANS 20
#define CARD_SPAN (15 * SECOND)
#define CPU_UNREAD (-1)

/* One line at which a group of alike threads spends some of its time. */
struct card_row {
    uint64_t key; /* the same for as long as the group has this line */
    unsigned threads;
    bool is_first; /* of its group */
    bool is_own;
    bool
        is_idle; /* its threads only wait outside the user's code, and `doing` is not of them all */
    int share;   /* per cent of the group's time */
    enum doing doing;
    char who[48], where[112], call[64];
};

enum card_note_kind {
    CARD_FINDING,
    CARD_PLACE,
    CARD_FACT,
    CARD_WARNING,
};

/* All that is shown of one job. Its strings are as the job gave them. */
struct card {
    duration looked_at; /* by duration_now(); 0 before the first look */
    duration due_at;    /* of the next card */
    bool is_settled;    /* it has had the looks that a proof takes */
    bool is_notable;    /* it is no mere shell, editor or daemon, as far as can be told */
    enum verdict verdict;
    bool is_suspended;
    duration quiet_for;
    bool was_always_quiet; /* so it may have been quiet for longer */
    int cpu;               /* per cent of one, or CPU_UNREAD */
    int spans[CARD_SPANS]; /* the same for each CARD_SPAN, the latest last */
    uint64_t memory;
    char command[400];

    size_t note_count, row_count;
    struct card_note {
        enum card_note_kind kind;
        char text[400];
    } notes[CARD_NOTES];
    struct card_row rows[CARD_ROWS];
    size_t unlisted_threads;
};

/* A page of text: a job's report, or a thread's stack. */
struct sheet {
    uint64_t number; /* of the wish that it answers */
    char text[32768];
};

/* What the screen asks of a watcher. */
struct view_wish {
    bool wants_threads;
    uint64_t sheet; /* a new number asks for a new sheet */
    uint64_t row;   /* the key of the row whose stack that is to have, or 0 for the report */
};

/* What the scout says of a job. */
struct seat {
    uint64_t number; /* tells apart the jobs that have had this slot; 0 if it is free */
    pid_t root;
    pid_t watcher; /* or 0 */
    char id[32];   /* its scheduler's, or empty */
    char name[NAME_SIZE];
    bool is_named; /* by the user or a scheduler, as something that is to end */
    duration since, ended_at;
    char trouble[128]; /* what became of its watcher, or empty */
};

struct scouting {
    duration posted_at; /* 0 until the jobs have been listed */
    size_t slots;       /* no later one has been used */
    size_t unwatched;   /* jobs for which there is no slot */
};

struct gpus {
    duration asked_at;
    struct readings readings;
};

/* The count is odd while the value is being written. */
#define POSTED(type)                                                                               \
    struct {                                                                                       \
        _Atomic uint64_t count;                                                                    \
        type value;                                                                                \
    }

struct slot {
    POSTED(struct seat) seat;
    POSTED(struct view_wish) wish;
    POSTED(struct card) card;
    POSTED(struct sheet) sheet;
    _Atomic bool has_device;
};

struct board {
    int bell; /* an eventfd, for news that should not wait for the next redrawing */
    POSTED(struct scouting) survey;
    POSTED(struct gpus) gpus;
    struct slot slots[BOARD_SLOTS];
};

/* NULL, with errno, on failure. It lasts as long as the process and its children. */
struct board *board_new(void);
void board_ring(const struct board *board);

void board_post(_Atomic uint64_t *count, void *posted, const void *value, size_t size);
bool board_fetch(const _Atomic uint64_t *count, const void *posted, void *value, size_t size,
                 uint64_t *seen);

#define BOARD_POST(posted, from)                                                                   \
    board_post(&(posted)->count, &(posted)->value, 1 ? (from) : &(posted)->value, sizeof *(from))

/* Copies it, if it has changed since `*seen` and is not being written. If false, `to` is as it was.
 */
#define BOARD_FETCH(posted, to, seen)                                                              \
    board_fetch(&(posted)->count, &(posted)->value, 1 ? (to) : &(posted)->value, sizeof *(to), seen)

/* Fills a card's string. One that is too long loses its middle. */
void board_put(char *field, size_t size, const char *text);
#define BOARD_PUT(field, text) board_put(field, sizeof(field), text)
