#include "watch/progress_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/subprocess.h"

/* A reader that takes longer is left to finish, and is asked again at the next look. */
#define READER_WAIT (250 * MILLISECOND)

#define REPORT_NAMES "hangdog-*.json|.hangdog-*"

struct progress_reading {
    struct progress_marks marks;
    size_t missing; /* how many of the paths do not exist */
    int error;
};

struct reader {
    struct progress_reading *reading;
    struct stat output, own[3];
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Marks are summed, since the order of a directory's entries means nothing. */
static void add_file(const struct reader *reader, const char *name, const struct stat *file)
{
    struct progress_marks *marks = &reader->reading->marks;
    uint64_t mark = hash_number(hash_string(HASH_START, name), file->st_ino);

    ARRAY_EACH (own, reader->own) {
        if (is_same_file(own, file))
            return;
    }
    mark = hash_number(mark, (uint64_t)file->st_size);
    mark = hash_number(mark, (uint64_t)duration_from_timespec(file->st_mtim));
    mark = hash_number(mark, (uint64_t)duration_from_timespec(file->st_ctim));
    *(is_same_file(&reader->output, file) ? &marks->output : &marks->others) += mark;
}

static void add_entries(const struct reader *reader, const char *path)
{
    DIR *directory = opendir(path);
    const struct dirent *entry;

    while (directory && (errno = 0, entry = readdir(directory))) {
        struct stat file;

        if (text_matches(entry->d_name, ".|..|" REPORT_NAMES))
            continue;
        if (fstatat(dirfd(directory), entry->d_name, &file, 0) == 0 ||
            fstatat(dirfd(directory), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0)
            add_file(reader, entry->d_name, &file);
        else if (errno == ENOENT) /* it has just gone, which is a change */
            reader->reading->marks.others += (uint64_t)duration_now();
        else
            break;
    }
    reader->reading->error = errno ?: reader->reading->error;
    if (directory)
        closedir(directory);
}

static _Noreturn void run_reader(const struct progress_files *files)
{
    const char *const own[] = { files->own->report, files->own->record, files->own->snapshots };
    struct reader reader = { .reading = files->shared };

    /* A child that may be left behind holds no stream. */
    descriptors_keep(NULL, 0);
    descriptors_silence(STDOUT_FILENO);
    fstat(STDERR_FILENO, &reader.output);
    descriptors_silence(STDERR_FILENO);

    for (size_t i = 0; i < ARRAY_COUNT(own); i++) {
        if (own[i] && (stat(own[i], &reader.own[i]) < 0 || S_ISDIR(reader.own[i].st_mode)))
            reader.own[i] = (struct stat){ 0 };
    }
    VEC_EACH (path, files->paths) {
        struct stat file;
        int error = stat(*path, &file) < 0 ? errno : 0;

        if (error == ENOENT)
            reader.reading->missing++;
        else if (error)
            reader.reading->error = error;
        else if (S_ISDIR(file.st_mode))
            add_entries(&reader, *path);
        else
            add_file(&reader, *path, &file);
    }
    _exit(EXIT_SUCCESS);
}

/* Returns 0 once `shared` holds a new reading, or else an errno. */
static int await_reading(struct progress_files *files)
{
    duration wait = files->reader ? 0 : READER_WAIT;
    int status = 0;

    if (!files->shared) {
        void *shared = mmap(NULL, sizeof *files->shared, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (shared == MAP_FAILED)
            return errno;
        files->shared = shared;
    }
    if (!files->reader) {
        *files->shared = (struct progress_reading){ 0 };

        pid_t reader = subprocess_fork();
        if (reader < 0)
            return errno;
        if (reader == 0)
            run_reader(files);
        files->reader = reader;
    }
    if (!subprocess_reap(files->reader, &status, wait))
        return ETIMEDOUT;
    files->reader = 0;
    return status == 0 ? 0 : EINTR;
}

static char *list_paths(const string_vec *paths)
{
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (path, paths)
        fprintf(out, "%s%s", path == paths->items ? "" : ", ", *path);
    return text_end(&text);
}

/* Someone who suspends or debugs a job does not expect it to write. */
static bool is_held(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->sample.state == 't' && !thread->sample.ran)
            return true;
    }
    return snapshot->history.suspended;
}

static void note_change(struct snapshot *snapshot)
{
    snapshot->files.changed_at = snapshot->history.active_at = snapshot->history.now;
    file_progress_forget_places(&snapshot->files);
}

static void update(struct progress_files *files, struct snapshot *snapshot, bool heeds_output)
{
    struct file_progress *progress = &snapshot->files;
    bool is_fresh = !files->reader;

    if (files->paths->count == 0)
        return;
    progress->paths = progress->paths ?: list_paths(files->paths);

    /* A late answer tells of the time at which it was asked for. */
    if (is_fresh)
        files->asked_at = snapshot->history.now;

    int error = await_reading(files);
    if (!error) {
        const struct progress_marks *marks = &files->shared->marks;

        if (files->has_marks ? marks->others != files->marks.others ||
                                   (heeds_output && marks->output != files->marks.output)
                             : !is_fresh)
            note_change(snapshot);
        files->marks = *marks;
        files->has_marks = true;
        progress->are_missing = files->shared->missing == files->paths->count;
        error = files->shared->error;
    }
    if (!error)
        progress->read_at = files->asked_at;
    alloc_replace(&progress->fault, error ? alloc_string(strerror(error)) : NULL);
    if (is_held(snapshot))
        note_change(snapshot);
}

void progress_files_read(struct progress_files *files, struct snapshot *snapshot)
{
    update(files, snapshot, true);
}

void progress_files_pass_over_output(struct progress_files *files, struct snapshot *snapshot)
{
    if (files->marks.output)
        update(files, snapshot, false);
}

void progress_files_clear(struct progress_files *files)
{
    if (files->reader)
        subprocess_abandon(files->reader);
    if (files->shared)
        munmap(files->shared, sizeof *files->shared);
}
