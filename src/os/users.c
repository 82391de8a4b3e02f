/* A static program cannot load NSS's modules, so none is ever loaded into hangdog itself. */
#include "os/users.h"

#include <pwd.h>
#include <string.h>

#include "base/alloc.h"
#include "os/program.h"

/* With a name, finds that; otherwise the uid. The result lasts until the next call. */
static const struct passwd *search(FILE *file, const char *name, uid_t uid)
{
    for (const struct passwd *entry; file && (entry = fgetpwent(file));) {
        if (name ? strcmp(entry->pw_name, name) == 0 : entry->pw_uid == uid)
            return entry;
    }
    return NULL;
}

static const struct passwd *find_local(const char *name, uid_t uid)
{
    AUTO_FCLOSE FILE *file = fopen("/etc/passwd", "re");

    return search(file, name, uid);
}

static struct program_result ask(const char *database, const char *key)
{
    return program_run(
        &(struct program){ .argv = (const char *const[]){ "getent", "--", database, key, NULL } });
}

/* A directory may ignore case, or add a domain, so its one answer is taken whatever its name. */
static const struct passwd *find_remote(struct users *users, const char *name, uid_t uid)
{
    AUTO_FREE char *key = name ? alloc_string(name) : alloc_format("%u", uid);
    AUTO(program_result_clear) struct program_result result = ask("passwd", key);
    AUTO_FCLOSE FILE *file =
        result.failure ? NULL : fmemopen(result.output, strlen(result.output), "r");

    users->is_silent = result.timed_out;
    return file ? fgetpwent(file) : NULL;
}

static const struct user_entry *find(struct users *users, const char *name, uid_t uid)
{
    VEC_EACH (user, &users->known) {
        if (name ? user->name && strcmp(user->name, name) == 0 : user->uid == uid)
            return user->name ? user : NULL;
    }

    const struct passwd *entry = find_local(name, uid);
    if (!entry && !users->is_silent)
        entry = find_remote(users, name, uid);
    if (entry)
        return VEC_PUSH(&users->known, (struct user_entry){ entry->pw_uid, entry->pw_gid,
                                                            alloc_string(entry->pw_name),
                                                            alloc_string(entry->pw_dir) });
    if (!name)
        VEC_PUSH(&users->known, (struct user_entry){ .uid = uid });
    return NULL;
}

const struct user_entry *users_find(struct users *users, uid_t uid)
{
    return find(users, NULL, uid);
}

const struct user_entry *users_find_named(struct users *users, const char *name)
{
    return find(users, name, 0);
}

void users_clear(struct users *users)
{
    VEC_EACH (user, &users->known) {
        free(user->name);
        free(user->home);
    }
    VEC_FREE(&users->known);
}

char *users_name(struct users *users, uid_t uid)
{
    AUTO(users_clear) struct users own = { 0 };
    const struct user_entry *user = users_find(users ?: &own, uid);

    return user ? alloc_string(user->name) : alloc_format("%u", uid);
}

/* The answer is the name, and then the groups but the first. */
gid_vec users_list_groups(const struct user_entry *user)
{
    AUTO(program_result_clear) struct program_result result = ask("initgroups", user->name);
    gid_vec groups = { 0 };

    VEC_PUSH(&groups, user->group);
    for (char *at = result.output + strnlen(result.output, strlen(user->name)), *end;; at = end) {
        gid_t group = (gid_t)strtoul(at, &end, 10);

        if (end == at || result.failure)
            return groups;
        VEC_PUSH(&groups, group);
    }
}

char *users_local_home(uid_t uid)
{
    const struct passwd *entry = find_local(NULL, uid);

    return entry ? alloc_string(entry->pw_dir) : NULL;
}

bool users_find_local_group(uid_t uid, gid_t *primary)
{
    const struct passwd *entry = find_local(NULL, uid);

    if (entry)
        *primary = entry->pw_gid;
    return entry;
}
