#include "watch/progress_files.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "os/stderr.h"
#include "os/subprocess.h"

/* A reader that takes longer is left to finish, and is asked again at the next look. */
#define READER_WAIT (250 * MILLISECOND)

#define READING_SHARE 20 /* a large tree is being read for only one part in this of the time */
#define WARNING_SHARE 4  /* of the patience */
#define WARNING_DELAY MINUTE

static size_t reading_size(const struct progress_files *files)
{
    return sizeof *files->shared + files->paths->count * sizeof *files->shared->paths;
}

/* Returns 0 once `shared` holds a new reading, or else an errno. */
static int await_reading(struct progress_files *files, const struct snapshot *snapshot)
{
    duration wait = files->reader ? 0 : READER_WAIT;
    int status = 0;

    if (!files->shared) {
        void *shared = mmap(NULL, reading_size(files), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (shared == MAP_FAILED)
            return errno;
        files->shared = shared;
    }
    if (!files->reader) {
        pid_t reader = subprocess_fork();
        if (reader < 0)
            return errno;
        if (reader == 0)
            progress_reader_run(files->shared, files->paths, files->own, snapshot);
        files->reader = reader;
    }
    if (!subprocess_reap(files->reader, &status, wait))
        return ETIMEDOUT;
    files->reader = 0;
    return status == 0 ? 0 : EINTR;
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

static bool differ(const struct progress_marks *a, const struct progress_marks *b, bool has_written)
{
    return a->job != b->job || (a->shared != b->shared && a->own == b->own && !has_written);
}

static void update(struct progress_files *files, struct snapshot *snapshot, bool has_written)
{
    struct file_progress *progress = &snapshot->files;
    duration now = snapshot->history.now;
    bool is_fresh = !files->reader;

    /* A late answer tells of the time at which it was asked for. */
    if (is_fresh)
        files->asked_at = now;

    int error = await_reading(files, snapshot);
    if (error) {
        alloc_replace(&progress->fault, alloc_string(strerror(error)));
        return;
    }

    const struct progress_reading *reading = files->shared;
    if (files->has_marks ? differ(&reading->marks, &files->marks, has_written) : !is_fresh)
        note_change(snapshot);
    files->marks = reading->marks;
    files->has_marks = true;
    files->rests_until = now + READING_SHARE * reading->took;
    progress->are_missing = reading->missing == files->paths->count;
    alloc_replace(&progress->fault, *reading->fault ? alloc_string(reading->fault) : NULL);
    if (!progress->fault)
        progress->read_at = files->asked_at;
}

/* It may be a typing error, which should not take the whole patience to show. */
static void warn_of_missing(struct progress_files *files, struct snapshot *snapshot)
{
    bool is_any_missing = false;

    for (size_t i = 0; i < files->paths->count; i++) {
        if (!files->shared->paths[i].is_awaited)
            continue;
        stderr_say("--progress %s does not exist yet; until it does, a lack of progress is only "
                   "a possible hang",
                   files->paths->items[i]);
        is_any_missing = true;
    }
    files->has_warned = true;
    if (is_any_missing)
        update(files, snapshot, true);
}

void progress_files_read(struct progress_files *files, struct snapshot *snapshot, duration patience)
{
    struct file_progress *progress = &snapshot->files;
    duration now = snapshot->history.now;

    if (files->paths->count == 0)
        return;
    progress->paths = progress->paths ?: string_vec_join(files->paths, ", ");
    if (files->reader || now >= files->rests_until || now - progress->changed_at >= patience / 2)
        update(files, snapshot, false);
    if (!files->has_warned && files->has_marks && !files->reader &&
        now >= MIN(patience / WARNING_SHARE, WARNING_DELAY))
        warn_of_missing(files, snapshot);
    if (is_held(snapshot))
        note_change(snapshot);
}

void progress_files_pass_over_output(struct progress_files *files, struct snapshot *snapshot)
{
    if (files->marks.shared)
        update(files, snapshot, true);
}

void progress_files_clear(struct progress_files *files)
{
    if (files->reader)
        subprocess_abandon(files->reader);
    if (files->shared)
        munmap(files->shared, reading_size(files));
}
