#include "cli/sources.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "format/input.h"

#define REPORT_NAMES "[!.]*.json|[!.]*.jsonl|[!.]*.JSON"
#define MAX_MESSAGES 10

static void read_stream(struct sources *sources, FILE *file, const char *name)
{
    AUTO(input_clear) struct input input = { file, sources->document, .catalog = sources->catalog };
    size_t found_before = sources->reports + sources->faults;
    AUTO(string_vec_clear) string_vec messages = { 0 };
    struct report report;
    enum input_result result;

    while (!ferror(stdout) && (result = input_next(&input, &report)) != INPUT_END) {
        if (result == INPUT_REPORT) {
            sources->reports++;
            sources->take(&report, sources->context);
            report_clear(&report);
        } else if (result == INPUT_FAULT) {
            diag_say("%s:%zu: %s", name, input.line, input.fault);
            sources->faults++;
        } else if (messages.count < MAX_MESSAGES) {
            VEC_PUSH(&messages, alloc_format("%s:%zu: not a %s: %.200s", name, input.line,
                                             sources->document->name, input.fault));
        }
    }

    /* It may be ssh's message that a node is down. If it is all that there is, one line will do. */
    bool found_none = sources->reports + sources->faults == found_before;
    for (size_t i = 0; i < messages.count && (i == 0 || !found_none); i++)
        diag_say("%s", messages.items[i]);
    if (messages.count == 0 && sources->may_be_empty)
        return;
    if (found_none && messages.count == 0)
        diag_say("%s: no %s in it", name, sources->document->name);
    sources->faults += found_none;
}

static void refuse(struct sources *sources, const char *path, int error)
{
    diag_say("%s: cannot open: %s", path, strerror(error));
    sources->faults++;
}

static void read_file(struct sources *sources, const char *path)
{
    AUTO_FCLOSE FILE *file = fopen(path, "re");

    if (file)
        read_stream(sources, file, path);
    else
        refuse(sources, path, errno);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Only plain files: a link or a FIFO among a user's reports must not mislead or hang root. */
static void read_directory(struct sources *sources, const char *path)
{
    FTS *walk = fts_open((char *const[]){ (char *)path, NULL },
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
    size_t found_before = sources->reports + sources->faults;

    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            refuse(sources, entry->fts_path, entry->fts_errno);
        else if (entry->fts_info == FTS_F && text_matches(entry->fts_name, REPORT_NAMES))
            read_file(sources, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    if (sources->reports + sources->faults == found_before) {
        diag_say("%s: no *.json file in it", path);
        sources->faults++;
    }
}

void sources_read(struct sources *sources, char *const *paths)
{
    for (; *paths && !ferror(stdout); paths++) {
        const char *path = *paths;
        struct stat file;

        if (strcmp(path, "-") == 0)
            read_stream(sources, stdin, "standard input");
        else if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
            read_directory(sources, path);
        else
            read_file(sources, path);
    }
}
