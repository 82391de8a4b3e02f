/*
 * A job's executables and debug files are its user's to craft, and parsers have bugs. Whatever such
 * a file makes a parser do must be something that the user could do anyway. So the watcher, which
 * parses only the kernel's words, keeps a few capabilities, and a worker keeps none. The bounding
 * set is left alone, so that a hook that root gave is root's again when it is executed.
 */
#include "os/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "os/proc.h"

#define NOBODY 65534
#define BIT(capability) (UINT64_C(1) << (capability))

/* CAP_PERFMON and CAP_CHECKPOINT_RESTORE, which headers before Linux 5.9 lack. */
#define SAMPLE_RUNNING BIT(38)
#define OPEN_MAP_FILES BIT(40)

#define INSPECT (BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH))
#define CHANGE_USER (BIT(CAP_SETUID) | BIT(CAP_SETGID))

static const struct {
    enum privilege_need need;
    uint64_t capabilities;
} grants[] = {
    { PRIVILEGE_READ, BIT(CAP_DAC_READ_SEARCH) },
    { PRIVILEGE_WATCH, INSPECT | CHANGE_USER | SAMPLE_RUNNING | OPEN_MAP_FILES },
    { PRIVILEGE_WRITE, BIT(CAP_DAC_OVERRIDE) },
    { PRIVILEGE_GIVE, BIT(CAP_CHOWN) | BIT(CAP_FOWNER) },
    { PRIVILEGE_KILL, BIT(CAP_KILL) },
};

static uint64_t held(void)
{
    cap_t now = alloc_checked(cap_get_proc());
    uint64_t bits = 0;

    for (cap_value_t each = 0; each < 64; each++) {
        cap_flag_value_t value;
        if (cap_get_flag(now, each, CAP_PERMITTED, &value) == 0 && value == CAP_SET)
            bits |= BIT(each);
    }
    cap_free(now);
    return bits;
}

/* The inheritable set is emptied, and the ambient set goes with it. */
static bool keep_only(uint64_t wanted)
{
    cap_t next = alloc_checked(cap_init());
    uint64_t kept = wanted & held();

    for (cap_value_t each = 0; each < 64; each++) {
        if (kept & BIT(each)) {
            cap_set_flag(next, CAP_PERMITTED, 1, &each, CAP_SET);
            cap_set_flag(next, CAP_EFFECTIVE, 1, &each, CAP_SET);
        }
    }
    bool done = cap_set_proc(next) == 0;
    cap_free(next);
    return done;
}

/*
 * Without cap_sys_ptrace, as in most containers, the kernel shows a process only to one that has
 * all of its capabilities. Giving any up would then leave root blind to its own jobs.
 */
static uint64_t enough_to_inspect(uint64_t wanted)
{
    return held() & BIT(CAP_SYS_PTRACE) ? wanted : UINT64_MAX;
}

bool privilege_is_held(void)
{
    return geteuid() == 0 || held();
}

bool privilege_check_executable(void)
{
    cap_t granted = cap_get_file("/proc/self/exe");
    struct stat file;

    /* AT_SECURE is not set for a caller who gains nothing, so root would never hear of it. */
    bool raised = getauxval(AT_SECURE) || granted ||
                  (stat("/proc/self/exe", &file) == 0 && file.st_mode & (S_ISUID | S_ISGID));
    cap_free(granted);
    if (raised)
        diag_say("will not run set-uid, set-gid or with file capabilities, which would show every "
                 "user the others' memory; use 'chmod ug-s' or 'setcap -r', and run it as root");
    return !raised;
}

void privilege_start_libc(void (*start)(void))
{
    char **given = environ, *none[] = { NULL };

    if (privilege_is_held()) {
        environ = none;
        tzset(); /* or else even gmtime_r() would read the file that TZ names */
    }
    start();
    environ = given;
}

/* libdebuginfod keeps its cache under HOME. From the file alone: a directory server could block. */
static void reset_environment(void)
{
    AUTO_FCLOSE FILE *users = fopen("/etc/passwd", "re");

    clearenv();
    for (const struct passwd *user; users && (user = fgetpwent(users));) {
        if (user->pw_uid == geteuid())
            setenv("HOME", user->pw_dir, false);
    }
}

void privilege_forget_environment(void)
{
    if (privilege_is_held())
        reset_environment();
}

/* Above 2, a level that Debian and Ubuntu add, cap_perfmon is not enough for perf events. */
static bool perf_needs_admin(void)
{
    char level[16] = "";

    proc_read(AT_FDCWD, level, sizeof level, "/proc/sys/kernel/perf_event_paranoid");
    return strtol(level, NULL, 10) > 2;
}

bool privilege_limit(unsigned needs)
{
    uint64_t wanted = 0;

    if (needs & PRIVILEGE_LATER || !held())
        return true;
    ARRAY_EACH (grant, grants)
        wanted |= needs & grant->need ? grant->capabilities : 0;
    if (needs & PRIVILEGE_WATCH && perf_needs_admin())
        wanted |= BIT(CAP_SYS_ADMIN);
    if (keep_only(needs & PRIVILEGE_WATCH ? enough_to_inspect(wanted) : wanted))
        return true;
    diag_say("cannot give up capabilities: %s", strerror(errno));
    return false;
}

char *privilege_name_missing(void)
{
    uint64_t missing = (INSPECT | CHANGE_USER) & ~held();
    char *list = NULL;

    for (cap_value_t each = 0; each < 64; each++) {
        if (missing & BIT(each)) {
            char *name = alloc_checked(cap_to_name(each));
            alloc_replace(&list, alloc_format("%s%s%s", list ?: "", list ? ", " : "", name));
            cap_free(name);
        }
    }
    return list;
}

static uid_t owner_of(const struct target *target)
{
    return (uid_t)proc_number(target->status, "Uid:", 10);
}

static bool ids_differ(const char *status, const char *key)
{
    const char *at = proc_field(status, key);
    char *end;

    if (!at)
        return true;
    unsigned long real = strtoul(at, &end, 10), effective = strtoul(end, &end, 10);
    return real != effective || real != strtoul(end, NULL, 10);
}

/* Whether its own user may not read it. The kernel gives a non-dumpable process's files to root. */
static bool is_secret(const struct target *target)
{
    struct stat memory;

    return ids_differ(target->status, "Uid:") ||
           (owner_of(target) != 0 && ids_differ(target->status, "Gid:")) ||
           fstat(target->memory_fd, &memory) < 0 || memory.st_uid != owner_of(target);
}

static bool must_change_user(const struct target *target)
{
    return is_secret(target) || (owner_of(target) != 0 && owner_of(target) != geteuid());
}

bool privilege_can_serve(const struct target *target)
{
    return !privilege_is_held() || !must_change_user(target) ||
           (held() & CHANGE_USER) == CHANGE_USER;
}

static bool same_line(const struct target *a, const struct target *b, const char *key)
{
    const char *one = proc_field(a->status, key), *other = proc_field(b->status, key);

    return one && other && strncmp(one, other, strcspn(one, "\n") + 1) == 0;
}

/* A file that the user crafted for one process must not be parsed beside another's secrets. */
bool privilege_may_share(const struct target *a, const struct target *b)
{
    return same_line(a, b, "Uid:") && same_line(a, b, "Gid:") && same_line(a, b, "Groups:") &&
           same_line(a, b, "CapPrm:") && !is_secret(a) && !is_secret(b);
}

static bool take_groups(const char *status)
{
    const char *at = proc_field(status, "Groups:");
    VEC(gid_t) groups = { 0 };

    for (char *end; at && *at >= '0' && *at <= '9'; at = end + (*end == ' '))
        VEC_PUSH(&groups, (gid_t)strtoul(at, &end, 10));

    int result = cap_setgroups((gid_t)proc_number(status, "Gid:", 10), groups.count, groups.items);
    VEC_FREE(&groups);
    return result == 0;
}

static bool become_nobody(uid_t nobody)
{
    return cap_setgroups(NOBODY, 0, NULL) == 0 && cap_setuid(nobody) == 0;
}

static bool change_user(const struct target *target)
{
    if (is_secret(target))
        return become_nobody(NOBODY);
    return take_groups(target->status) && cap_setuid(owner_of(target)) == 0;
}

bool privilege_become_worker(const struct target *target)
{
    uint64_t kept = 0;

    if (!privilege_is_held())
        return true;
    if (must_change_user(target)) {
        if (!change_user(target))
            return false;
    } else if (owner_of(target) == 0) {
        kept = enough_to_inspect(INSPECT | OPEN_MAP_FILES); /* root's files are behind these */
    }
    reset_environment();

    /*
     * It is closed to debuggers before it is their equal: it holds a copy of the watcher's memory.
     */
    return chdir("/") == 0 && prctl(PR_SET_DUMPABLE, 0) == 0 && keep_only(kept) &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool privilege_become_stranger(void)
{
    return become_nobody(geteuid() == NOBODY ? NOBODY - 1 : NOBODY) && keep_only(0);
}
