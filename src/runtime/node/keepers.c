/* The offsets are those of uv.h, which no release of libuv 1 may change. */
#include "runtime/node/keepers.h"

#include <unistd.h>

#include "runtime/node/timers.h"
#include "wait/decode.h"

enum {
    PROCESS_PID = 104,
    STREAM_FD = 184,
    STREAM_ON_CONNECTION = 224,
};

static struct keeper read_stream(const struct inspection *inspection,
                                 const struct uv_handle *handle)
{
    const struct target *target = inspection->target;
    int fd = (int)memory_u32(target->memory, handle->address + STREAM_FD);
    struct keeper keeper = { .kind = handle->type == UV_TCP ? KEEPER_SOCKET : KEEPER_PIPE };

    /* A terminal is opened anew, and so has another number. */
    if (fd == STDIN_FILENO || handle->type == UV_TTY)
        keeper.kind = KEEPER_STDIN;
    else if (memory_u64(target->memory, handle->address + STREAM_ON_CONNECTION))
        keeper.kind = KEEPER_SERVER;
    if (handle->type == UV_TCP)
        keeper.port = socket_find_port(inspection->files, target->tid, fd);
    return keeper;
}

/* In a container, the number is not the one that hangdog knows it by. */
static pid_t read_child(const struct inspection *inspection, uint64_t handle)
{
    pid_t pid = (pid_t)memory_u32(inspection->target->memory, handle + PROCESS_PID);
    const struct process *child = snapshot_process(inspection->snapshot, pid);

    return child && child->ppid == inspection->process->pid ? pid : 0;
}

static struct keeper read_handle(const struct inspection *inspection,
                                 const struct uv_handle *handle)
{
    switch (handle->type) {
    case UV_TCP:
    case UV_PIPE:
    case UV_TTY:
        return read_stream(inspection, handle);
    case UV_PROCESS:
        return (struct keeper){ KEEPER_CHILD, .child = read_child(inspection, handle->address) };
    case UV_UDP:
        return (struct keeper){ .kind = KEEPER_SOCKET };
    case UV_ASYNC:
        return (struct keeper){ .kind = KEEPER_WORKER };
    case UV_FS_EVENT:
    case UV_FS_POLL:
        return (struct keeper){ .kind = KEEPER_WATCHER };
    case UV_TIMER:
        return (struct keeper){ .kind = KEEPER_TIMER };
    default:
        return (struct keeper){ .kind = KEEPER_OTHER };
    }
}

void node_keepers_read(struct v8_frames *reader, const struct inspection *inspection,
                       const struct uv_loop *loop)
{
    keeper_vec *keepers = &inspection->process->keepers;
    bool has_timers = false;

    keepers->count = 0;
    for (size_t i = 0; i < loop->listed; i++) {
        const struct uv_handle *handle = &loop->list[i];

        if (handle->type == UV_TIMER && !has_timers &&
            node_timers_list(reader, inspection, handle->address, keepers))
            has_timers = true;
        else
            VEC_PUSH(keepers, read_handle(inspection, handle));
    }
}
