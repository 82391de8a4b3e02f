/*
 * To add a row, or to extend a range, read the library's source: at that place the thread must
 * never release, kill or restart the work, under any option, but as the row says. Then add a hung
 * case and its healthy twin to tests/corpus.
 */
#include "runtime/housekeeping/table.h"

#define LOKY_MODULES "joblib.externals.loky loky"

static const struct release_range python = { "cpython", NULL, { 3, 9 }, { 3, 14 } },
                                  tqdm = { "cpython", "tqdm", { 4, 64 }, { 4, 70 } },
                                  joblib = { "cpython", "joblib", { 1, 2 }, { 1, 6 } },
                                  loky = { "cpython", LOKY_MODULES, { 3, 3 }, { 3, 6 } },
                                  torch = { "cpython", "torch.version", { 1, 13 }, { 2, 14 } },
                                  mpi4py = { "cpython", "mpi4py", { 3, 1 }, { 4, 1 } },
                                  snakemake = { "cpython", "snakemake", { 7, 21 }, { 7, 21 } },
                                  r_parallel = { "r", "parallel.so", { 4, 2 }, { 4, 6 } };
static const struct release_range gnu_parallel = { "perl", "Global::version",
                                                   .first = { 20221122, 0 },
                                                   .last = { 20260922, 0 } };

#define POOL "*/multiprocessing/pool.py"
#define PRIVATE_SOCKET "Unix socket */pymp-*/*|Unix socket @listener-*"
#define LOKY_EXECUTOR "*/loky/process_executor.py"
#define MPI_FUTURES "*/mpi4py/futures/_lib.py|*/mpi4py/futures/_core.py"
#define R_TIME_LIMITS "setTimeLimit setSessionTimeLimit"
#define ELASTIC "*/torch/distributed/elastic/"

/* The key that multiprocessing made up for the main process, and so is known only to the job. */
#define MADE_UP_KEY                                                                                \
    "accepter:authkey=multiprocessing.process:_current_process._config.authkey "                   \
    "accepter:authkey.__len__=32"

#define TORCHRUN_AGENT                                                                             \
    &torch, CHORE_LAUNCHES, PACE_POLLS, "_invoke_run", ELASTIC "agent/server/api.py",              \
        .callee = "-|num_nodes_waiting", .through = ELASTIC "*", .checks = CHECKS_CHILDREN

/* With these it kills tasks, or starts more, though none has ended. */
#define PARALLEL_OPTIONS                                                                           \
    "opt::timeout opt::memfree opt::memsuspend opt::limit opt::delay opt::load opt::noswap "       \
    "opt::sqlmaster opt::sqlworker Global::max_procs_file @opt::sshloginfile"

const struct chore housekeeping_table[] = {
    /* tqdm's monitor redraws bars that have fallen behind. */
    { &tqdm, CHORE_IDLE, PACE_RETRIES, "run", "*/tqdm/_monitor.py", .callee = "wait" },

    /* multiprocessing. A pool replaces a worker that dies, but fails no task for it. */
    { &python, CHORE_IDLE, PACE_RESTS, "worker", POOL, .callee = "get|-" },
    { &python, CHORE_IDLE, PACE_RESTS, "_handle_tasks", POOL, .callee = "-" },
    { &python, CHORE_COLLECTS, PACE_RESTS, "_handle_results", POOL, .callee = "recv|-" },
    { &python, CHORE_COLLECTS, PACE_RESTS, "_wait_for_updates", POOL, .callee = "wait" },
    { &python, CHORE_AWAITS, PACE_RESTS, "wait|next|join", POOL, .callee = "wait|join" },
    { &python, CHORE_IDLE, PACE_RESTS, "_feed", "*/multiprocessing/queues.py", .callee = "wait" },
    { &python, CHORE_IDLE, PACE_RESTS, "main", "*/multiprocessing/resource_tracker.py",
      .callee = "-" },
    { &python, CHORE_LISTENS, PACE_RESTS, "_serve", "*/multiprocessing/resource_sharer.py",
      .callee = "accept", .socket = PRIVATE_SOCKET },
    { &python, CHORE_LAUNCHES, PACE_RESTS, "main", "*/multiprocessing/forkserver.py",
      .callee = "select" },
    { &python, CHORE_IDLE, PACE_RETRIES, "serve_forever", "*/multiprocessing/managers.py",
      .callee = "wait" },
    { &python, CHORE_LISTENS, PACE_RESTS, "accepter", "*/multiprocessing/managers.py",
      .callee = "accept", .socket = PRIVATE_SOCKET, .only_if = MADE_UP_KEY,
      .unless_used = "authkey" },
    { &python, CHORE_IDLE, PACE_RESTS, "accepter", "*/multiprocessing/managers.py",
      .callee = "accept" },
    { &python, CHORE_IDLE, PACE_RESTS, "serve_client", "*/multiprocessing/managers.py",
      .callee = "recv" },

    /* logging's QueueListener, by which workers often share a log. */
    { &python, CHORE_IDLE, PACE_RESTS, "_monitor", "*/logging/handlers.py", .callee = "dequeue" },

    /* concurrent.futures. It fails the tasks only once a worker has died. */
    { &python, CHORE_IDLE, PACE_RESTS, "_worker", "*/concurrent/futures/thread.py", .callee = "-" },
    { &python, CHORE_IDLE, PACE_RESTS, "_process_worker", "*/concurrent/futures/process.py",
      .callee = "get" },
    { &python, CHORE_COLLECTS, PACE_RESTS, "wait_result_broken_or_wakeup",
      "*/concurrent/futures/process.py", .callee = "wait" },
    { &python, CHORE_AWAITS, PACE_RESTS, "result|exception|wait|as_completed|shutdown|_python_exit",
      "*/concurrent/futures/*.py", .callee = "wait|join" },

    /* joblib and loky. A worker that has been idle for long exits, which frees all that it holds.
     */
    { &joblib, CHORE_AWAITS, PACE_POLLS, "_retrieve", "*/joblib/parallel.py",
      .callee = "-|get_status|_wait_retrieval", .unless_set = "timeout" },
    { &loky, CHORE_IDLE, PACE_GIVES_UP, "_process_worker", LOKY_EXECUTOR, .callee = "get",
      .through = "*/loky/backend/*.py" },
    { &loky, CHORE_COLLECTS, PACE_RESTS, "wait_result_broken_or_wakeup", LOKY_EXECUTOR,
      .callee = "wait" },
    { &loky, CHORE_IDLE, PACE_RESTS, "_feed", "*/loky/backend/queues.py", .callee = "wait" },
    { &loky, CHORE_IDLE, PACE_RESTS, "main", "*/loky/backend/resource_tracker.py", .callee = "-" },

    /* DataLoader. Every 5 s each side checks that the other is alive. */
    { &torch, CHORE_AWAITS, PACE_RETRIES, "_get_data", "*/torch/utils/data/dataloader.py",
      .callee = "_try_get_data", .unless_set = "_timeout", .checks = CHECKS_CHILDREN },
    { &torch, CHORE_IDLE, PACE_RETRIES, "_worker_loop", "*/torch/utils/data/_utils/worker.py",
      .callee = "get", .checks = CHECKS_PARENT },
    { &torch, CHORE_COLLECTS, PACE_RETRIES, "do_one_step|_pin_memory_loop",
      "*/torch/utils/data/_utils/pin_memory.py", .callee = "get" },

    /*
     * torchrun restarts the ranks once one has failed, or a node waits to join. None ever does at a
     * static rendezvous. With a fixed number of nodes, only one whose own ranks have failed does.
     */
    { TORCHRUN_AGENT, .only_if = "launch_agent:max_nodes=1" },
    { TORCHRUN_AGENT, .only_if = "launch_agent:rdzv_backend='static'" },
    { TORCHRUN_AGENT, .only_if = "launch_agent:max_nodes=launch_agent:min_nodes",
      .reach = REACH_OTHER_NODES },
    { TORCHRUN_AGENT, .reach = REACH_OUTSIDE },
    { &torch, CHORE_LAUNCHES, PACE_POLLS, "_run", ELASTIC "rendezvous/utils.py",
      .through = ELASTIC "*" },
    { &torch, CHORE_IDLE, PACE_RETRIES, "tail_logfile", ELASTIC "multiprocessing/tail_log.py",
      .callee = "-" },

    /* torch.multiprocessing.spawn stops the ranks only once one has failed. */
    { &torch, CHORE_AWAITS, PACE_RESTS, "join", "*/torch/multiprocessing/spawn.py",
      .callee = "wait" },

    /* mpi4py.futures. Both sides probe for messages, up to a thousand times a second. */
    { &mpi4py, CHORE_COLLECTS, PACE_POLLS, "client_exec", MPI_FUTURES,
      .callee = "-|sleep|iprobe|probe", .unless_under = "_manager_spawn|_manager_service",
      .spans_ranks = true },
    { &mpi4py, CHORE_IDLE, PACE_POLLS, "recv", MPI_FUTURES, .callee = "-|sleep",
      .native = "*MPI_Iprobe|*nanosleep*|*select*",
      .unless_under = "server_main_spawn|server_main_service", .spans_ranks = true },
    { &mpi4py, CHORE_AWAITS, PACE_RESTS, "shutdown|join|join_threads", "*/mpi4py/futures/*.py",
      .callee = "join" },

    /* Snakemake's scheduler sleeps until a job ends. */
    { &snakemake, CHORE_AWAITS, PACE_RESTS, "schedule", "*/snakemake/*scheduler.py",
      .callee = "acquire" },

    /* R's parallel wakes every second, to see to interrupts. */
    { &r_parallel, CHORE_AWAITS, PACE_RETRIES, "mclapply|pvec", "*",
      .callee = "selectChildren|mccollect", .unless_used = R_TIME_LIMITS },

    /* On a socket cluster, both sides give up after 30 days, or the user's `timeout`. */
    { &r_parallel, CHORE_IDLE, PACE_GIVES_UP, "recvData.SOCK*node", "*", .callee = "unserialize",
      .under = "workLoop" },
    { &r_parallel, CHORE_AWAITS, PACE_GIVES_UP, "recvData.SOCK*node|recvOneData.SOCK*cluster", "*",
      .callee = "unserialize", .unless_used = R_TIME_LIMITS },

    /* To balance the load, the master first awaits any worker. It wakes each minute, for ever. */
    { &r_parallel, CHORE_AWAITS, PACE_RETRIES, "recvOneData.SOCK*cluster", "*",
      .callee = "socketSelect", .unless_used = R_TIME_LIMITS },

    /*
     * GNU parallel polls for its tasks, and each time writes a file to see if the disk is full.
     * What `reaper` calls once a task has ended is no polling: it prints, cleans up and kills.
     */
    { &gnu_parallel, CHORE_LAUNCHES, PACE_POLLS, "main::reap_usleep", "*/parallel",
      .callee = "-|main::usleep|main::exit_if_disk_full", .unless_set = PARALLEL_OPTIONS,
      .checks = CHECKS_CHILDREN },
    { &gnu_parallel, CHORE_LAUNCHES, PACE_POLLS, "main::reaper|main::reapers", "*/parallel",
      .callee = "-|main::debug", .under = "main::reap_usleep", .unless_set = PARALLEL_OPTIONS,
      .checks = CHECKS_CHILDREN },

    { 0 },
};
