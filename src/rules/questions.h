/* The variables that rules ask about. The worker reads them, and they are facts like any other. */
#pragma once

#include "model/snapshot.h"
#include "rules/rule.h"

/* A variable's value as text, which the caller owns: "0" if it is not set, NULL if unreadable. */
struct variable_reader {
    char *(*read)(const void *context, const struct thread *thread, const char *name);
    const void *context;
};

/* Replaces each thread's answers with those that the rules which fit it need. */
void questions_ask(const rule_vec *rules, struct process *process, struct catalog *catalog,
                   struct variable_reader reader);

/* Whether each of the questions, between bars, has been answered so. True if there are none. */
bool questions_all_have(const struct thread *thread, const char *questions, const char *answer);

/* The answer to the first of them that has one, or NULL. */
const char *questions_first_answer(const struct thread *thread, const char *questions);
