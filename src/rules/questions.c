#include "rules/questions.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "rules/match.h"

#define QUESTION_EACH(question, copy)                                                              \
    for (char *rest_ = (copy), *question; (question = strsep(&rest_, "|"));)

/* A number, a <word> or a variable. The caller owns the result. */
static char *evaluate(struct variable_reader reader, const struct thread *thread, const char *term)
{
    if (*term == '<')
        return alloc_format("%.*s", (int)strcspn(term + 1, ">"), term + 1);
    return isdigit((unsigned char)*term) ? alloc_string(term)
                                         : reader.read(reader.context, thread, term);
}

/* A value may be a secret, so only a version is kept as it is. The caller owns the result. */
static char *answer(struct variable_reader reader, const struct thread *thread, enum rule_key key,
                    const char *question)
{
    AUTO_FREE char *name = alloc_format("%.*s", (int)strcspn(question, "="), question);
    AUTO_FREE char *value = evaluate(reader, thread, name);

    if (!value || key == KEY_VERSION)
        return TAKE(value);
    if (key == KEY_UNLESS)
        return alloc_string(strcmp(value, "0") == 0 ? "no" : "yes");

    AUTO_FREE char *other = evaluate(reader, thread, strchr(question, '=') + 1);
    bool is_pattern = strchr(question, '=')[1] == '<';

    if (!other)
        return NULL;
    return alloc_string(
        (is_pattern ? text_matches(value, other) : strcmp(value, other) == 0) ? "yes" : "no");
}

static const char *find_answer(const struct thread *thread, const char *question)
{
    VEC_EACH (known, &thread->answers) {
        if (known->question && strcmp(known->question, question) == 0)
            return known->answer;
    }
    return NULL;
}

static void ask(struct variable_reader reader, struct catalog *catalog, const struct rule *rule,
                enum rule_key key, struct thread *thread)
{
    AUTO_FREE char *questions = alloc_string_or_null(rule->keys[key]);

    QUESTION_EACH (question, questions) {
        AUTO_FREE char *text =
            find_answer(thread, question) ? NULL : answer(reader, thread, key, question);

        if (text)
            VEC_PUSH(&thread->answers,
                     { catalog_string(catalog, question), catalog_string(catalog, text) });
    }
}

void questions_ask(const rule_vec *rules, struct process *process, struct catalog *catalog,
                   struct variable_reader reader)
{
    VEC_EACH (thread, &process->threads)
        thread->answers.count = 0;
    VEC_EACH (item, rules) {
        const struct rule *rule = *item;
        bool has_version = rule->keys[KEY_VERSION] && note_closes_way_out(&rule->note);

        if (!(has_version || rule->keys[KEY_IF] || rule->keys[KEY_UNLESS]) ||
            !match_process(rule, process))
            continue;
        VEC_EACH (thread, &process->threads) {
            if (!match_thread(rule, process, thread))
                continue;
            ask(reader, catalog, rule, KEY_IF, thread);
            ask(reader, catalog, rule, KEY_UNLESS, thread);
            if (has_version)
                ask(reader, catalog, rule, KEY_VERSION, thread);
        }
    }
}

bool questions_all_have(const struct thread *thread, const char *questions, const char *answer)
{
    AUTO_FREE char *copy = alloc_string_or_null(questions);

    QUESTION_EACH (question, copy) {
        if (strcmp(find_answer(thread, question) ?: "", answer) != 0)
            return false;
    }
    return true;
}

const char *questions_first_answer(const struct thread *thread, const char *questions)
{
    AUTO_FREE char *copy = alloc_string_or_null(questions);
    const char *found = NULL;

    QUESTION_EACH (question, copy)
        found = found ?: find_answer(thread, question);
    return found;
}
