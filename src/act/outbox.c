#include "act/outbox.h"

#include <string.h>

#include "act/message.h"
#include "act/notify.h"
#include "base/alloc.h"
#include "base/text.h"

bool outbox_accepts(const struct letter *letter)
{
    if (!letter->responder->policy->mail || letter->action == ACTION_FINISHED)
        return false;

    /* To a mail program, some names are options, files, commands or lists. */
    if (text_matches(letter->user, "[[:alnum:]_]*") &&
        !text_matches(letter->user, "*[![:alnum:]_.@+-]*"))
        return true;
    if (!letter->is_repeat)
        notify_say(letter->responder, letter->report, "cannot mail its owner: '%s' is no address",
                   letter->user);
    return false;
}

void outbox_add(struct outbox *outbox, struct letter *letter)
{
    struct letter *slot = NULL;

    /* A requeue that fails becomes a cancel, and a job that has recovered may hang again. */
    VEC_EACH (earlier, &outbox->letters) {
        if (earlier->responder == letter->responder && earlier->bug == letter->bug)
            letter_clear(slot = earlier);
    }
    *(slot ?: VEC_PUSH(&outbox->letters, (struct letter){ 0 })) = *letter;
    *letter = (struct letter){ 0 };
}

bool outbox_has(const struct outbox *outbox, const struct responder *responder)
{
    VEC_EACH (letter, &outbox->letters) {
        if (letter->responder == responder)
            return true;
    }
    return false;
}

static const char *find_domain(const struct letter *letter)
{
    return strchr(letter->user, '@') ? "" : letter->responder->policy->mail_domain ?: "";
}

static int compare_envelopes(const struct letter *a, const struct letter *b)
{
    return strcmp(a->user, b->user) ?: strcmp(find_domain(a), find_domain(b))
           ?: COMPARE(a->bug, b->bug);
}

static int compare_letters(const void *a, const void *b)
{
    return compare_envelopes(a, b) ?: message_compare(a, b);
}

/* NULL, or what went wrong, which the caller owns. */
static char *send_one(const struct letter *letters, size_t count)
{
    const char *domain = find_domain(letters);
    AUTO_FREE char *address = alloc_format("%s%s%s", letters->user, *domain ? "@" : "", domain);
    AUTO_FREE char *mail = message_for_mail(letters, count, address);
    struct program sendmail = CONTROL_ARGV("sendmail", "-oi", "--", address);

    sendmail.input = mail;
    responder_allow(letters->responder, PROGRAM_LIMIT);
    return control_run(letters->responder->control, NULL, sendmail, NULL);
}

void outbox_send(struct outbox *outbox, outbox_receipt *receipt)
{
    const struct letter *letters = outbox->letters.items;

    VEC_SORT(&outbox->letters, compare_letters);
    for (size_t first = 0, end = 0; first < outbox->letters.count;) {
        while (end < outbox->letters.count &&
               compare_envelopes(&letters[first], &letters[end]) == 0)
            end++;

        AUTO_FREE char *failure = send_one(&letters[first], end - first);
        for (; first < end; first++)
            receipt(&letters[first], failure);
    }
    VEC_EACH (letter, &outbox->letters)
        letter_clear(letter);
    VEC_FREE(&outbox->letters);
}
