/* What a watcher writes for the screen: a card's notes, and sheets. */
#pragma once

#include "top/fold.h"

/* Replaces the card's notes. `sampling` has the sampler's warnings. */
void words_take_notes(struct card *card, const struct report *report,
                      const struct snapshot *sampling);

/* The caller owns these, which are clean lines. */
char *words_of_report(const struct report *report);

/* `fresh`, unless NULL, is a look that has the thread's variables. */
char *words_of_stack(const struct example *example, const struct snapshot *fresh);
