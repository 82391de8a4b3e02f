/*
 * The watcher keeps the few capabilities that its command needs. The bounding set is left alone, so
 * that a hook that root gave runs with all of root's.
 */
#include "os/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/vec.h"
#include "os/proc.h"
#include "os/users.h"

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
    { PRIVILEGE_BECOME, CHANGE_USER | BIT(CAP_KILL) },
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

static void set_flags(cap_t sets, cap_flag_t set, uint64_t bits)
{
    for (cap_value_t each = 0; each < 64; each++) {
        if (bits & BIT(each))
            cap_set_flag(sets, set, 1, &each, CAP_SET);
    }
}

/* The inheritable set is emptied, and the ambient set goes with it. */
static bool keep_only(uint64_t wanted)
{
    cap_t next = alloc_checked(cap_init());
    uint64_t kept = wanted & held();

    set_flags(next, CAP_PERMITTED, kept);
    set_flags(next, CAP_EFFECTIVE, kept);
    bool done = cap_set_proc(next) == 0;
    cap_free(next);
    return done;
}

/*
 * Without cap_sys_ptrace, as in most containers, the kernel shows a process only to one that has
 * all of its capabilities. Giving any up would then hide root's own jobs from it.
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

/* libdebuginfod keeps its cache under HOME. */
void privilege_reset_environment(void)
{
    AUTO_FREE char *home = users_local_home(geteuid());

    clearenv();
    if (home)
        setenv("HOME", home, true);
}

void privilege_forget_environment(void)
{
    if (privilege_is_held())
        privilege_reset_environment();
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

bool privilege_can_change_user(void)
{
    return (held() & CHANGE_USER) == CHANGE_USER;
}

/* Only ambient capabilities outlast an exec, unless the user is root. */
void privilege_prepare_exec(void)
{
    cap_t next = alloc_checked(cap_get_proc());
    uint64_t kept = held();

    set_flags(next, CAP_INHERITABLE, kept);
    cap_set_proc(next);
    cap_free(next);
    for (cap_value_t each = 0; each < 64; each++) {
        if (kept & BIT(each))
            cap_set_ambient(each, CAP_SET);
    }
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

bool privilege_become_user(uid_t uid, gid_t gid, const gid_t *groups, size_t count)
{
    return cap_setgroups(gid, count, groups) == 0 && cap_setuid(uid) == 0;
}

/* The process must be non-dumpable before its capabilities stop keeping its user's debuggers out.
 */
bool privilege_confine(bool inspect)
{
    return chdir("/") == 0 && prctl(PR_SET_DUMPABLE, 0) == 0 &&
           keep_only(inspect ? enough_to_inspect(INSPECT | OPEN_MAP_FILES) : 0) &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool privilege_become_nobody(void)
{
    return privilege_become_user(geteuid() == NOBODY ? NOBODY - 1 : NOBODY, NOBODY, NULL, 0) &&
           keep_only(0);
}
