#include "watch/progress_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/proc.h"
#include "sample/maps.h"

#define REPORT_NAMES "hangdog-*.json|.hangdog-*"
#define MAX_ADOPTED_FD 255
#define MAX_HASHED ((off_t)64 << 20) /* of all mapped files together */

struct open_file {
    struct file_id id;
    pid_t tid;
    int fd;
};

struct reader {
    struct progress_reading *reading;
    const struct snapshot *snapshot;
    struct file_id output;
    VEC(struct file_id) own;
    VEC(uint64_t) mapped; /* sorted inodes: on btrfs and overlayfs, `maps` gives another device */
    off_t hashed;
    VEC(struct open_file) open_files;
    bool has_listed_open_files;
};

static struct file_id id_of(const struct stat *file)
{
    return (struct file_id){ file->st_dev, file->st_ino };
}

static bool is_same(struct file_id a, struct file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

static void note_fault(const struct reader *reader, const char *path, const char *why)
{
    struct progress_reading *reading = reader->reading;

    if (!*reading->fault)
        snprintf(reading->fault, sizeof reading->fault, "%s (%s)", why, path);
}

/* However a path leads to /proc/self/fd, as /dev/stdout does, it is to mean the command's. */
static void adopt_descriptors(const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);
    AUTO_VEC pid_vec fds = { 0 };

    descriptors_keep(NULL, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        descriptors_silence(fd);
    if (root)
        proc_list(AT_FDCWD, &fds, "/proc/%d/fd", root->sample.live_tid);
    VEC_EACH (fd, &fds) {
        AUTO_FREE char *path = alloc_format("/proc/%d/fd/%d", root->sample.live_tid, *fd);
        int named = *fd <= MAX_ADOPTED_FD ? open(path, O_PATH) : -1;

        if (named >= 0 && named != *fd) {
            dup2(named, *fd);
            close(named);
        }
    }
}

static void note_own_file(struct reader *reader, const char *path, const char *suffix)
{
    AUTO_FREE char *name = path ? alloc_format("%s%s", path, suffix) : NULL;
    struct stat file;

    if (name && stat(name, &file) == 0 && !S_ISDIR(file.st_mode) &&
        !is_same(id_of(&file), reader->output)) {
        VEC_PUSH(&reader->own, id_of(&file));
        reader->reading->marks.own += hash_number(hash_string(HASH_START, name), file.st_ino);
    }
}

static void list_mapped(struct reader *reader)
{
    VEC_EACH (process, &reader->snapshot->processes) {
        AUTO(maps_clear) struct maps maps = { 0 };

        maps_parse(&maps, proc_slurp(AT_FDCWD, NULL, "/proc/%d/maps", process->sample.live_tid));
        VEC_EACH (mapping, &maps.mappings) {
            if (mapping->shared && mapping->writable)
                VEC_PUSH(&reader->mapped, mapping->inode);
        }
    }
    VEC_SORT(&reader->mapped, vec_compare_uint64);
}

static void list_open_files(struct reader *reader)
{
    if (reader->has_listed_open_files)
        return;
    reader->has_listed_open_files = true;
    VEC_EACH (process, &reader->snapshot->processes) {
        pid_t tid = process->sample.live_tid;
        pid_vec fds = { 0 };

        proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid);
        VEC_EACH (fd, &fds) {
            AUTO_FREE char *path = alloc_format("/proc/%d/fd/%d", tid, *fd);
            struct statx file;

            /* Unlike stat(), this does not ask a file server, which may be dead. */
            if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &file) == 0) {
                struct file_id id = { makedev(file.stx_dev_major, file.stx_dev_minor),
                                      file.stx_ino };
                VEC_PUSH(&reader->open_files, (struct open_file){ id, tid, *fd });
            }
        }
        VEC_FREE(&fds);
    }
}

/* A write through a mapping sets no time if its page is dirty already, and on tmpfs never does. */
static uint64_t hash_contents(struct reader *reader, const char *path, const struct stat *file)
{
    uint64_t hash = HASH_START;
    char buffer[BUFSIZ];
    ssize_t size = -1;

    if (file->st_size > MAX_HASHED - reader->hashed) {
        note_fault(reader, path, "the job writes it through memory, and it is too big to compare");
        return hash;
    }
    reader->hashed += file->st_size;

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK);
    for (off_t at = 0; fd >= 0 && at <= file->st_size; at += size) {
        if ((size = read(fd, buffer, sizeof buffer)) <= 0)
            break;
        hash = hash_bytes(hash, buffer, (size_t)size);
    }
    if (size < 0)
        note_fault(reader, path, strerror(errno));
    return hash;
}

/* Marks are summed, since the order of a directory's entries means nothing. */
static void add_file(struct reader *reader, const char *path, const struct stat *file)
{
    struct progress_marks *marks = &reader->reading->marks;
    uint64_t inode = file->st_ino, mark = hash_number(HASH_START, inode);
    bool is_shared = S_ISDIR(file->st_mode) || is_same(id_of(file), reader->output);

    VEC_EACH (own, &reader->own) {
        if (is_same(*own, id_of(file)))
            return;
    }
    mark = hash_number(mark, (uint64_t)file->st_size);
    mark = hash_number(mark, (uint64_t)duration_from_timespec(file->st_mtim));
    mark = hash_number(mark, (uint64_t)duration_from_timespec(file->st_ctim));
    if (S_ISREG(file->st_mode) && VEC_FIND(&reader->mapped, &inode, vec_compare_uint64))
        mark = hash_number(mark, hash_contents(reader, path, file));
    *(is_shared ? &marks->shared : &marks->job) += mark;
}

/* A directory's own times tell of the entries that came and went between two readings. */
static void add_tree(struct reader *reader, char *path)
{
    FTS *tree = fts_open((char *[]){ path, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    const FTSENT *entry;

    while (tree && (errno = 0, entry = fts_read(tree))) {
        bool has_failed =
            entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR;

        if (entry->fts_info == FTS_DP ||
            (entry->fts_level > FTS_ROOTLEVEL && text_matches(entry->fts_name, REPORT_NAMES)))
            continue;
        if (!has_failed)
            add_file(reader, entry->fts_path, entry->fts_statp);
        else if (entry->fts_errno == ENOENT) /* it has just gone, which is a change */
            reader->reading->marks.job += (uint64_t)duration_now();
        else
            note_fault(reader, entry->fts_path, strerror(entry->fts_errno));
    }
    if (errno)
        note_fault(reader, path, strerror(errno));
    if (tree)
        fts_close(tree);
}

/*
 * Nothing counts what passes through a pipe or a terminal. What stands for it is all that has been
 * written by the processes that have it open, and by the children that they have reaped.
 */
static void add_writers(struct reader *reader, const char *path, const struct stat *stream)
{
    pid_t last = 0;

    list_open_files(reader);
    VEC_EACH (file, &reader->open_files) {
        char io[512];

        if (!is_same(file->id, id_of(stream)) || file->tid == last)
            continue;
        last = file->tid;
        if (proc_read(AT_FDCWD, io, sizeof io, "/proc/%d/io", file->tid) > 0)
            reader->reading->marks.job += proc_number(io, "wchar:", 10);
        else if (errno != ENOENT && errno != ESRCH)
            note_fault(reader, path, strerror(errno));
    }
    if (!last)
        note_fault(reader, path, "it is no regular file, and the job does not have it open");
    else if (S_ISSOCK(stream->st_mode))
        note_fault(reader, path, "not all that is sent to a socket is counted");
}

/* A log that has been rotated or deleted is written for as long as the job has it open. */
static bool add_if_open(struct reader *reader, struct file_id id)
{
    if (!id.inode)
        return false;
    list_open_files(reader);
    VEC_EACH (open_file, &reader->open_files) {
        if (!is_same(open_file->id, id))
            continue;

        AUTO_FREE char *path = alloc_format("/proc/%d/fd/%d", open_file->tid, open_file->fd);
        struct stat file;
        if (stat(path, &file) == 0) {
            add_file(reader, path, &file);
            return true;
        }
    }
    return false;
}

static void add_replaced(struct reader *reader, struct progress_path *known, struct file_id now)
{
    if (!add_if_open(reader, known->replaced)) {
        known->replaced = is_same(known->latest, now) ? (struct file_id){ 0 } : known->latest;
        add_if_open(reader, known->replaced);
    }
    known->latest = now;
}

static void add_missing(struct reader *reader, const char *path, struct progress_path *known)
{
    AUTO_FREE char *parent = alloc_format("%.*s.", (int)(text_basename(path) - path), path);
    struct stat directory;

    reader->reading->missing++;
    known->is_awaited = !known->has_existed;
    if (known->is_awaited)
        note_fault(reader, path, "it has never existed");
    else if (known->was_directory || stat(parent, &directory) < 0)
        note_fault(reader, path, "the directory has gone, perhaps only to another name");
    else /* the file may come and go between two readings */
        add_file(reader, parent, &directory);
}

static bool is_made_up(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static void add_path(struct reader *reader, char *path, struct progress_path *known)
{
    struct stat file;

    if (stat(path, &file) < 0) {
        if (errno == ENOENT)
            add_missing(reader, path, known);
        else
            note_fault(reader, path, strerror(errno));
        add_replaced(reader, known, (struct file_id){ 0 });
        return;
    }
    known->has_existed = true;
    known->is_awaited = false;
    known->was_directory = S_ISDIR(file.st_mode);
    if (is_made_up(path)) {
        note_fault(reader, path, "the kernel's own files have no true size or times");
    } else if (S_ISDIR(file.st_mode)) {
        add_tree(reader, path);
    } else {
        add_file(reader, path, &file);
        add_replaced(reader, known, id_of(&file));
        if (!S_ISREG(file.st_mode))
            add_writers(reader, path, &file);
    }
}

void progress_reader_run(struct progress_reading *reading, const string_vec *paths,
                         const struct act_settings *own, const struct snapshot *snapshot)
{
    struct reader reader = { .reading = reading, .snapshot = snapshot };
    const char *const records[] = { own->record, own->snapshots };
    duration start = duration_now();
    struct stat output;

    *reading = (struct progress_reading){ 0 };
    if (fstat(STDERR_FILENO, &output) == 0)
        reader.output = id_of(&output);
    adopt_descriptors(snapshot); /* by name only, so a child that is left behind holds no stream */
    note_own_file(&reader, own->report, "");
    ARRAY_EACH (record, records) {
        note_own_file(&reader, *record, "");
        note_own_file(&reader, *record, ".1");
    }
    list_mapped(&reader);
    for (size_t i = 0; i < paths->count; i++)
        add_path(&reader, paths->items[i], &reading->paths[i]);

    /* What happened while a change could be missed is not known. */
    reading->marks.job += *reading->fault != '\0';
    reading->took = duration_now() - start;
    _exit(EXIT_SUCCESS);
}
