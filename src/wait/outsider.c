#include "wait/outsider.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "os/proc.h"

static const char *read_name(const struct open_files *files, pid_t pid)
{
    struct proc_stat stat;

    return proc_read_stat(pid, pid, &stat) ? catalog_string(files->snapshot->catalog, stat.name)
                                           : NULL;
}

void outsider_name_holders(const struct open_files *files, struct wait *wait)
{
    VEC_EACH (holder, &wait->holders) {
        if (holder->kind == HOLDER_OUTSIDE && holder->id > 0)
            holder->program = read_name(files, holder->id);
    }
}

static const char *search_for_program(const struct open_files *files, uid_t user)
{
    AUTO_VEC pid_vec pids = { 0 };
    const char *only = NULL;

    proc_list(AT_FDCWD, &pids, "/proc");
    VEC_EACH (pid, &pids) {
        AUTO_FREE char *status = proc_status(*pid);
        const char *name =
            status && proc_number(status, "Uid:", 10) == user ? read_name(files, *pid) : NULL;

        if (name && only && name != only)
            return NULL;
        only = only ?: name;
    }
    return only;
}

const char *outsider_find_only_program(struct open_files *files, uid_t user)
{
    struct holder_list *found = holder_index_get(&files->index, "program of %u", user);

    if (!found->is_filled)
        holder_list_add(
            found, (struct holder){ HOLDER_OUTSIDE, .program = search_for_program(files, user) });
    found->is_filled = true;
    return found->holders.items->program;
}
