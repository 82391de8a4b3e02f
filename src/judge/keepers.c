#include "judge/keepers.h"

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "judge/naming.h"

#define MAX_NAMED 3

static const struct kind {
    const char *words, *advice;
    bool may_be_awaited; /* by an async function, whose work is then not done */
} kinds[] = {
    [KEEPER_OTHER] = { "an open handle",
                       "Close it when the work is done. process.getActiveResourcesInfo() lists "
                       "what is open.",
                       true },
    [KEEPER_TIMER] = { "a timer", "Call clearTimeout on it when the work is done, or unref() it.",
                       true },
    [KEEPER_INTERVAL] = { "an interval timer",
                          "Call clearInterval on it when the work is done, or unref() it.", false },
    [KEEPER_SERVER] = { "a listening server",
                        "Call close() on the server when the work is done, or unref() it.", false },
    [KEEPER_SOCKET] = { "an open connection",
                        "If the work is done, end the connection, or the client or pool that has "
                        "it. If an answer is still due, give the request a timeout.",
                        true },
    [KEEPER_CHILD] = { "a child process",
                       "End the child's input with stdin.end(), or kill() it when the work is "
                       "done.",
                       true },
    [KEEPER_WORKER] = { "a worker or a message port",
                        "When the work is done, call terminate() on each Worker and close() on "
                        "each port that listens for messages, or unref() them.",
                        true },
    [KEEPER_STDIN] = { "its standard input",
                       "Give it its input, or </dev/null; or close what reads process.stdin.",
                       false },
    [KEEPER_PIPE] = { "an open pipe",
                      "End the pipe when the work is done, or see why its other side does not.",
                      true },
    [KEEPER_WATCHER] = { "a file watcher", "Call close() on the watcher when the work is done.",
                         false },
};

static bool is_kept_by_child(const struct process *process)
{
    VEC_EACH (keeper, &process->keepers) {
        if (keeper->kind == KEEPER_CHILD)
            return true;
    }
    return false;
}

const struct process *keepers_find(const struct wait_graph *graph, const struct cause *cause)
{
    if (cause->kind != FINDING_ALL_BLOCKED && cause->kind != FINDING_SHUTDOWN_HANG)
        return NULL;

    /* A runner of tests is kept alive only by its child. */
    for (size_t i = cause->chain.count; i-- > 0;) {
        const struct process *process = party_at(graph, cause->chain.items[i]).process;

        if (process->keepers.count > 0 && !is_kept_by_child(process))
            return process;
    }
    return NULL;
}

struct frame keepers_callback(const struct keeper *keeper)
{
    return (struct frame){ .function = keeper->function,
                           .file = keeper->file,
                           .line = keeper->line,
                           .kind = FRAME_MANAGED };
}

static char *describe(const struct keeper *keeper)
{
    struct text text;

    fputs(kinds[keeper->kind].words, text_begin(&text));
    if (keeper->period)
        fprintf(text.out, " of %s", duration_format(keeper->period).text);
    if (keeper->port)
        fprintf(text.out, " (port %u)", keeper->port);
    return text_end(&text);
}

const char *keepers_tell(FILE *out, const struct wait_graph *graph, const struct process *process)
{
    AUTO(labels_clear) struct labels told = { 0 };

    VEC_EACH (keeper, &process->keepers) {
        AUTO_FREE char *words = describe(keeper);

        labels_add(&told, words);
    }

    size_t count = told.names.count;
    naming_party(out, graph, (struct party){ process, NULL }, NAMING_PLAIN);
    fputs(kinds[process->keepers.items->kind].may_be_awaited
              ? " has nothing left to run, and is kept alive by "
              : " has finished its script, but is kept alive by ",
          out);
    for (size_t i = 0; i < count && i < MAX_NAMED; i++)
        fprintf(out, "%s%s", i == 0 ? "" : i + 1 == count ? " and " : ", ", told.names.items[i]);
    if (count > MAX_NAMED)
        fprintf(out, " and %zu more", count - MAX_NAMED);
    return kinds[process->keepers.items->kind].advice;
}
