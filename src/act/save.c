#include "act/save.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/subprocess.h"

struct saving {
    const struct report *report;
    const char *path;
    bool append;
    pid_t watcher;

    int error;
    char written[PATH_MAX];
};

static void store(void *task)
{
    struct saving *saving = task;

    /* A child that may be left behind holds no stream, unless that is where it is to write. */
    if (getpid() != saving->watcher && !text_starts_with(saving->path, "/dev/std")) {
        descriptors_silence(STDOUT_FILENO);
        descriptors_silence(STDERR_FILENO);
    }
    if (saving->append) {
        saving->error = report_file_append(saving->report, saving->path) ? 0 : errno;
        return;
    }

    AUTO_FREE char *written = report_file_write(saving->report, saving->path);
    saving->error = written ? 0 : errno;
    snprintf(saving->written, sizeof saving->written, "%s", written ? written : "");
}

static bool save(struct saving *saving)
{
    saving->watcher = getpid();
    errno = subprocess_call(store, saving, sizeof *saving, SAVE_LIMIT) ? saving->error : ETIMEDOUT;
    return errno == 0;
}

char *save_report(const struct report *report, const char *path)
{
    struct saving saving = { .report = report, .path = path };

    return save(&saving) ? alloc_string(saving.written) : NULL;
}

bool save_append(const struct report *report, const char *path)
{
    return save(&(struct saving){ .report = report, .path = path, .append = true });
}
