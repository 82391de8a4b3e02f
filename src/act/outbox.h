/* The mail of one run, which is held so that an owner gets one message for each bug. */
#pragma once

#include "act/letter.h"

/* All zeroes is an empty one. */
struct outbox {
    VEC(struct letter) letters;
};

/* Whether the policy has the owner mailed, and they have an address. It says if they have none. */
bool outbox_accepts(const struct letter *letter);

/* Takes the letter over. Its responder and report must last until it is sent. */
void outbox_add(struct outbox *outbox, struct letter *letter);

bool outbox_has(const struct outbox *outbox, const struct responder *responder);

/* `failure` is NULL if sendmail has taken the mail that the letter was in. */
typedef void outbox_receipt(const struct letter *letter, const char *failure);

/* Leaves it empty. */
void outbox_send(struct outbox *outbox, outbox_receipt *receipt);
