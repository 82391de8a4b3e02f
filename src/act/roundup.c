#include "act/roundup.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/stderr.h"
#include "render/describe.h"
#include "render/line.h"

#define FEW_REMARKS 2 /* are shorter than their list would be */

static bool take(struct roundup *roundup, const struct job_identity *job, bool is_finding,
                 const char *words, const char *line)
{
    if (!roundup || !job->id || !job->user)
        return false;
    VEC_EACH (entry, &roundup->entries) {
        if (strcmp(entry->user, job->user) == 0 && strcmp(entry->words, words) == 0) {
            VEC_PUSH(&entry->ids, describe_job_as_scheduler(job));
            VEC_PUSH(&entry->lines, alloc_string(line));
            return true;
        }
    }
    VEC_PUSH(&roundup->entries,
             { alloc_string(job->user), alloc_string(words), .is_finding = is_finding });
    return false;
}

bool roundup_take_findings(struct roundup *roundup, const struct report *report, const char *path)
{
    const struct judgement *judgement = &report->judgement;
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (finding, &judgement->findings)
        fprintf(out, "%s%s (%s), fingerprint %016" PRIx64,
                finding == judgement->findings.items ? "" : ", and ", finding_kind_name(finding),
                confidence_names.items[finding->confidence] ?: "no confidence",
                finding->fingerprint);

    AUTO_FREE char *words = text_end(&text);
    return *words && take(roundup, &report->snapshot.job, true, words, path ?: "");
}

bool roundup_take_remark(struct roundup *roundup, const struct report *report, const char *words,
                         const char *line)
{
    return take(roundup, &report->snapshot.job, false, words, line);
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void print_entry(struct roundup_entry *entry)
{
    size_t count = entry->ids.count;

    VEC_SORT(&entry->ids, compare_ids);

    AUTO_FREE char *ids = string_vec_join(&entry->ids, " ");
    if (entry->is_finding) {
        line_print(stdout, "%s, is also in %zu more job%s of %s:", entry->words, count,
                   count == 1 ? "" : "s", entry->user);
        line_wrap(stdout, "  ", "%s", ids);
        if (**entry->lines.items)
            line_print(stdout, "The reports are in %s", dirname(*entry->lines.items));
        putchar('\n');
        fflush(stdout);
    } else if (count > FEW_REMARKS) {
        stderr_say("each of %zu more jobs of %s (%s): %s", count, entry->user, ids, entry->words);
    } else {
        VEC_EACH (line, &entry->lines)
            stderr_say("%s", *line);
    }
}

void roundup_print(struct roundup *roundup)
{
    VEC_EACH (entry, &roundup->entries) {
        if (entry->ids.count)
            print_entry(entry);
        free(entry->user);
        free(entry->words);
        string_vec_clear(&entry->ids);
        string_vec_clear(&entry->lines);
    }
    VEC_FREE(&roundup->entries);
}
