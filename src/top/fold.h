/* From each thread's recent past to a few rows: alike threads share theirs. */
#pragma once

#include "top/board.h"
#include "top/recent.h"

/* A thread that was at a row's line, and its stack then. */
struct example {
    struct sampled_thread thread;
    struct posture posture;
};

/* Replaces the card's rows, and an example for each. The report tells whose a thread is. */
void fold_threads(const struct recent *recent, const struct report *report, struct card *card,
                  struct example examples[CARD_ROWS]);
