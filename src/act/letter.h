/* What the owner of one job is to be told. It owns its strings, which are not yet cleaned. */
#pragma once

#include "act/responder.h"

/* What the owner is shown how to ask for. */
enum offer {
    OFFER_NONE,
    OFFER_KEEP,
    OFFER_FINISH,
};

struct letter {
    struct responder *responder;
    const struct report *report;
    uint64_t bug;       /* the fingerprint of the finding, or of the one that was warned of */
    enum action action; /* with no finding, the job is kept (ACTION_SPARED) or has recovered */
    enum action ending; /* ACTION_WARNED: what the grace leads to, or ACTION_NONE */
    bool is_repeat;     /* of a warning that could not be delivered, as root has been told */
    enum offer offer;

    enum finding_kind kind;
    enum confidence confidence; /* CONFIDENCE_NONE: there is no finding */
    bool has_line;              /* a sweep of many hung jobs stops looking for lines */
    string_vec finding;         /* its screen, as far as the owner and the mail may see it */

    char *user, *id;
    char *report_path; /* that its owner can read, or NULL */
    char *aftermath;   /* a line on what else the end affects, or NULL */
};

/* The caller has set the members down to `is_repeat`. This adds what follows from the finding. */
void letter_describe(struct letter *letter, const struct finding *finding, bool is_secret);

/*
 * The commands with which the owner takes up the offer of these letters, which are sorted by id:
 * one for all the tasks of an array, as far as a line allows.
 */
void letters_list_commands(const struct letter *letters, size_t count, string_vec *commands);

/* For a job whose scheduler has no record in which to keep it; or NULL. The caller owns it. */
char *letter_name_keep_file(const struct responder *responder);

void letter_clear(struct letter *letter);
