#include "act/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/encode.h"
#include "format/input.h"
#include "os/append.h"
#include "os/exposure.h"
#include "os/privilege.h"
#include "os/safe_path.h"
#include "os/write.h"

#define FILE_MODE 0600
#define DIRECTORY_MODE 0700
#define RANDOM_PART "XXXXXX"
#define NAME_PART_MAX 64
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

static void remove_keeping_errno(const char *path)
{
    int error = errno;
    unlink(path);
    errno = error;
}

/* Puts `line` on disk under a hidden name beside `path`. Returns that name, or NULL with errno. */
static char *write_temporary(const char *path, const char *line)
{
    int directory_length = (int)(text_basename(path) - path);
    AUTO_FREE char *temporary = alloc_format("%.*s.hangdog-" RANDOM_PART, directory_length, path);
    AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return NULL;

    /* This only gives back what the umask took, so a file system without modes may refuse it. */
    fchmod(fd, FILE_MODE);
    if (write_all(fd, line) && (fsync(fd) == 0 || errno == EINVAL))
        return TAKE(temporary);
    remove_keeping_errno(temporary);
    return NULL;
}

static char *rename_or_remove(const char *temporary, const char *path)
{
    if (rename(temporary, path) == 0)
        return alloc_string(path);
    remove_keeping_errno(temporary);
    return NULL;
}

/* Job ids come from the job's environment, so they may hold anything. */
static void print_name_part(FILE *out, char separator, const char *part)
{
    if (!part)
        return;
    fputc(separator, out);
    for (size_t i = 0; part[i] && i < NAME_PART_MAX; i++)
        fputc(strchr(NAME_LETTERS, part[i]) ? part[i] : '_', out);
}

/* DIRECTORY/hangdog-TIME-HOST-JOB.TASK-RANDOM.json */
static char *name_report(const struct report *report, const char *directory, const char *temporary)
{
    struct text name;
    FILE *out = text_begin(&name);

    fprintf(out, "%shangdog-%s", directory,
            duration_format_date(report->snapshot.time.tv_sec, DATE_FOR_NAMES).text);
    print_name_part(out, '-', report->snapshot.host);
    print_name_part(out, '-', report->snapshot.job.id);
    print_name_part(out, '.', report->snapshot.job.task);
    fprintf(out, "-%s.json", temporary + strlen(temporary) - strlen(RANDOM_PART));
    return text_end(&name);
}

static char *write_in_directory(const struct report *report, const char *path, const char *line)
{
    AUTO_FREE char *directory = alloc_format("%s%s", path, text_ends_with(path, "/") ? "" : "/");

    if (mkdir(directory, DIRECTORY_MODE) < 0 && errno != EEXIST)
        return NULL;

    AUTO_FREE char *temporary = write_temporary(directory, line);
    if (!temporary)
        return NULL;

    AUTO_FREE char *name = name_report(report, directory, temporary);
    return rename_or_remove(temporary, name);
}

bool report_file_is_for_others(const char *path)
{
    return access(path, F_OK) == 0 && exposure_of_path(path) != EXPOSURE_NONE;
}

/* In an `exposed` directory another user can swap the name at any moment, so it is only replaced.
 */
static char *write_at(const struct report *report, const char *path, bool exposed)
{
    bool is_stream = !exposed && write_is_stream(path);
    struct report written = *report;
    struct stat status;
    bool is_directory = text_ends_with(path, "/") ||
                        (!exposed && stat(path, &status) == 0 && S_ISDIR(status.st_mode));

    written.snapshot.is_for_others = is_stream && !is_directory && report_file_is_for_others(path);

    AUTO_FREE char *json = encode_report(&written);
    AUTO_FREE char *line = alloc_format("%s\n", json);
    if (is_directory)
        return write_in_directory(report, path, line);
    if (is_stream)
        return write_to_stream(path, line) ? alloc_string(path) : NULL;

    AUTO_FREE char *temporary = write_temporary(path, line);
    return temporary ? rename_or_remove(temporary, path) : NULL;
}

char *report_file_write(const struct report *report, const char *path)
{
    if (!privilege_is_held())
        return write_at(report, path, false);

    AUTO(safe_path_clear) struct safe_path resolved;
    struct stat status;
    if (!safe_path_find(&resolved, path))
        return NULL;

    /* As for an ordinary user, a link to nothing is refused, and one to a file is replaced. */
    bool exists = lstat(resolved.path, &status) == 0;
    if (!exists && lstat(path, &status) == 0) {
        errno = ENOENT;
        return NULL;
    }
    if (exists && S_ISREG(status.st_mode)) {
        safe_path_clear(&resolved);
        if (!safe_path_find_name(&resolved, path))
            return NULL;
    }

    AUTO_FREE char *written = write_at(report, resolved.path, resolved.exposed);
    if (!written)
        return NULL;
    if (!text_ends_with(resolved.path, "/"))
        return alloc_string(path);
    return alloc_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/",
                        text_basename(written));
}

/* Whoever can write in its directory may have put something else under the name. */
static FILE *open_own(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return NULL;
    return fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
}

/* Jobs that were given the same path replace each other's reports. */
static bool is_standing_hang(const struct report *saved, const struct snapshot *job)
{
    const struct snapshot *snapshot = &saved->snapshot;

    return saved->judgement.findings.count && finding_is_hang(saved->judgement.findings.items) &&
           !saved->recovery.time && !action_ends_job(saved->action) &&
           (job->job.id ? strcmp(job->job.id, snapshot->job.id ?: "") == 0 &&
                              strcmp(job->job.task ?: "", snapshot->job.task ?: "") == 0
                        : strcmp(job->host, snapshot->host) == 0 &&
                              snapshot_process(snapshot, job->scope.root));
}

bool report_file_note_recovery(const char *path, const struct snapshot *job,
                               struct recovery recovery)
{
    AUTO_FCLOSE FILE *file = write_is_stream(path) ? NULL : open_own(path);
    AUTO(input_clear) struct input input = { file, .document = &report_document };
    struct report saved;

    if (!file || input_next(&input, &saved) != INPUT_REPORT)
        return true;

    bool is_wanted = is_standing_hang(&saved, job);
    saved.recovery = recovery;

    AUTO_FREE char *written = is_wanted ? report_file_write(&saved, path) : NULL;
    int error = errno;
    report_clear(&saved);
    errno = error;
    return written || !is_wanted;
}

static bool rotate_if_full(const char *path, size_t coming)
{
    struct stat status;

    if (stat(path, &status) < 0 || status.st_size == 0 ||
        (uint64_t)status.st_size + coming <= REPORT_FILE_ROTATE_SIZE)
        return true;

    /* ENOENT: another writer has just done it. */
    AUTO_FREE char *rotated = alloc_format("%s.1", path);
    return rename(path, rotated) == 0 || errno == ENOENT;
}

static bool append_at(const char *json, const char *path, bool exposed)
{
    AUTO_FREE char *line = alloc_format("%s\n", json);

    if (!exposed && write_is_stream(path))
        return write_to_stream(path, line);
    if (!rotate_if_full(path, strlen(line)))
        return false;

    AUTO_CLOSE int fd = append_open(path, exposed);
    return fd >= 0 && append_lines(fd, line);
}

bool report_file_append(const char *json, const char *path)
{
    if (!privilege_is_held())
        return append_at(json, path, false);

    AUTO(safe_path_clear) struct safe_path resolved;
    return safe_path_find(&resolved, path) && append_at(json, resolved.path, resolved.exposed);
}
