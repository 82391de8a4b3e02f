"""The measurements of scripts/bench, which runs this in a private PID namespace."""

import contextlib
import json
import lzma
import os
import pathlib
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

TOP = pathlib.Path(__file__).resolve().parent.parent
HANGDOG = str(TOP / "build/hangdog")
PARKED, FLOOR, BUSY, CROWD = (
    str(TOP / "build/tests/yardsticks" / name) for name in ("parked", "floor", "busy", "crowd")
)
WITHOUT_PERF = str(TOP / "build/tests/sampler/without-perf")
MEGABYTE = 1 << 20

LOOKS_TO_A_PATIENCE = 120  # as by default

Command = Sequence[object]


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost(command: Command, output: str = os.devnull) -> Cost:
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, fd, path, os.O_WRONLY, 0) for fd, path in ((1, output), (2, os.devnull))]
    words = [str(word) for word in command]
    pid = os.posix_spawnp(words[0], words, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(pid, 0)
    if not 0 <= os.waitstatus_to_exitcode(status) <= 2:
        sys.exit(f"bench: {' '.join(words)} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def race(rounds: int, *commands: Command) -> list[float]:
    """The median wall time of each. They take turns, so that noise falls on all alike."""
    times = [[cost(command).wall for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def peak(command: Command) -> float:
    """In MB. A process starts with its parent's peak, so a small parent must measure it."""
    words = ["/usr/bin/time", "-q", "-f", "%M", *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    return int(done.stderr.split()[-1]) * 1024 / MEGABYTE


@contextlib.contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    ) as job:
        assert job.stdout
        job.stdout.readline()
        try:
            yield job
        finally:
            os.killpg(job.pid, signal.SIGKILL)


def tell(work: str, figures: str, value: float, relation: str, target: float, unit: str) -> None:
    met = value >= target if relation == ">=" else value <= target
    print(f"{'ok  ' if met else 'MISS'} {work}: {value:.3g}{unit} ({relation} {target:g}); {figures}")


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def stacks(pid: int, *options: str) -> Command:
    return [HANGDOG, "stacks", *options, pid]


def bench_stacks() -> None:
    with running(PARKED, 8) as job:
        ours, theirs = race(31, stacks(job.pid, "--no-lines"), ["eu-stack", "-p", job.pid])
    tell("8 threads, against eu-stack", f"{ms(ours)}, {ms(theirs)}", ours / theirs, "<=", 1, " x")

    with running(PARKED, 1000) as job:
        bare, floor, full = race(21, stacks(job.pid, "--no-lines"), [FLOOR, job.pid], stacks(job.pid))
        eu_bare, eu_full = race(3, ["eu-stack", "-p", job.pid], ["eu-stack", "-s", "-p", job.pid])
    tell("1,000 threads, against floor", f"{ms(bare)}, {ms(floor)}", bare / floor, "<=", 1.4, " x")
    tell("1,000 threads, faster than eu-stack", ms(eu_bare), eu_bare / bare, ">=", 15, " x")
    tell("the same with lines", f"{ms(full)}, {ms(eu_full)}", eu_full / full, ">=", 8, " x")

    with running(PARKED, 10000) as job:
        (many,) = race(5, stacks(job.pid, "--no-lines"))
        memory = peak(stacks(job.pid, "--no-lines"))
    tell("10,000 threads, against 1,000", ms(many), many / bare, "<=", 12, " x")
    tell("10,000 threads, memory", "its largest process", memory, "<=", 100, " MB")


def bench_debug() -> None:
    """Thousands of units that are full of types, and then the one with the code."""
    types = "".join(f"struct s{number} {{ int a, b, c, d, e; }};" for number in range(2000))
    with tempfile.TemporaryDirectory() as folder:
        unit, program = f"{folder}/unit.o", f"{folder}/large"
        flags = ["-g", "-fno-eliminate-unused-debug-types", "-c", "-o", unit, "-x", "c", "-"]
        subprocess.run(["cc", *flags], input=f"{types} static void f(void) {{}}", text=True, check=True)
        source = TOP / "tests/yardsticks/parked.c"
        subprocess.check_call(["cc", "-g", "-pthread", "-o", program, *[unit] * 6200, source])
        with running(program, 8) as job:
            if b"parked.c:" not in subprocess.check_output([str(word) for word in stacks(job.pid)]):
                sys.exit("bench: the large program has no lines")
            (taken,), memory = race(5, stacks(job.pid)), peak(stacks(job.pid))
        size = os.path.getsize(program) / MEGABYTE
    tell(f"a program with {size:.0f} MB of debug information", ms(taken), memory, "<=", 100, " MB")


def bench_java() -> None:
    if not shutil.which("jstack"):
        print("skip Java threads: needs a JDK")
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call(["javac", "-d", folder, TOP / "tests/managed/Parked.java"])
        with running("java", "-cp", folder, "Parked", 200) as job:
            ours, theirs = race(21, stacks(job.pid, "--own"), ["jstack", job.pid])
    figures = f"{ms(ours)}, {ms(theirs)}"
    tell("200 Java threads, faster than jstack", figures, theirs / ours, ">=", 3, " x")


def find_python() -> str | None:
    """An environment of conda-forge's, which the first run installs."""
    packages = ["python=3.12", "pytorch-cpu", "py-spy"]
    listed = subprocess.run(
        [TOP / "tests/conda", "--fetch", *packages], stdout=subprocess.PIPE, text=True, check=False
    )
    if listed.returncode != 0:
        print("skip PyTorch, against py-spy: needs micromamba")
        return None
    return dict(each.split("=", 1) for each in listed.stdout.split("\0") if each)["CONDA_PREFIX"]


def bench_python() -> None:
    if not (prefix := find_python()):
        return
    script = "import threading, torch; print(flush=True); threading.Event().wait()"

    with running(f"{prefix}/bin/python3", "-c", script) as job:
        dump = [f"{prefix}/bin/py-spy", "dump", "--pid", job.pid]
        ours, native, plain = race(31, stacks(job.pid, "--own"), [*dump, "--native"], dump)
    figures = f"{ms(ours)}, {ms(native)}; {ms(plain)} without --native"
    tell("PyTorch with --own, against py-spy --native", figures, ours / native, "<=", 1, " x")


BURSTS = """
import sys, threading, time
if sys.argv[1] == "PyTorch":
    import torch
    torch.set_num_threads(1)
    model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
    step = lambda: model(torch.randn(32, 64)).sum().backward()
else:
    for _ in range(199):
        threading.Thread(target=threading.Event().wait).start()
    step = lambda: sorted(range(100), key=str)
print(flush=True)
while True:
    end = time.time() + 0.006
    while time.time() < end:
        step()
    time.sleep(0.018)
"""


def cost_of_sample(pid: int, seconds: int, *options: str, spy: str = "") -> float:
    """In CPU time, start included, for the samples that were really taken of the first thread."""
    with tempfile.NamedTemporaryFile("r") as file:
        if spy:
            words = ["-d", str(seconds), "--idle", "--threads", "-f", "raw", "-o", file.name]
            spent = cost([spy, "record", *words, *options, "--pid", pid]).cpu
            taken = sum(int(line.split()[-1]) for line in file if "MainThread" in line)
        else:
            spent = cost(stacks(pid, "--duration", str(seconds), "--format", "folded", *options), file.name).cpu
            taken = sum(int(line.split()[-1]) for line in file) // len(os.listdir(f"/proc/{pid}/task"))
    return spent / taken


def bench_profile() -> None:
    if not (prefix := find_python()):
        return
    spy = f"{prefix}/bin/py-spy"
    for kind, seconds in ("PyTorch", 10), ("200 threads", 3):
        with running(f"{prefix}/bin/python3", "-c", BURSTS, kind) as job:
            own, plain = cost_of_sample(job.pid, seconds, "--own"), cost_of_sample(job.pid, seconds, spy=spy)
            full, native = cost_of_sample(job.pid, seconds), cost_of_sample(job.pid, seconds, "--native", spy=spy)
        tell(f"a sample of {kind} with --own, against py-spy", f"{ms(own)}, {ms(plain)}", own / plain, "<=", 1, " x")
        tell("the same with all frames, against --native", f"{ms(full)}, {ms(native)}", full / native, "<=", 0.5, " x")


def time_lost(job: "subprocess.Popen[bytes]", command: Command) -> float:
    """In percent of the command's time: how long the job's busy thread was kept from running."""
    before = ask(job)[1]
    wall = cost(command).wall
    return (ask(job)[1] - before) / 1e4 / wall


def bench_rate() -> None:
    cpus = sorted(os.sched_getaffinity(0))
    pinned = ["taskset", "-c", cpus[0]]
    wrappers: dict[str, Command] = {"by perf": [], "by stops": [WITHOUT_PERF]}
    with running("taskset", "-c", cpus[-1], BUSY, 200) as job:
        for how, wrapper in wrappers.items():
            commands: list[Command] = [[*pinned, *wrapper, *stacks(job.pid, "--duration", "2")], [*pinned, "sleep", 2]]
            losses = [[time_lost(job, command) for command in commands] for _ in range(3)]
            sampled, alone = (statistics.median(column) for column in zip(*losses))
            tell(f"a job's time lost to 100 samples a second, {how}", f"{sampled:.2f}%, {alone:.2f}% left alone", sampled - alone, "<=", 1, "%")


def bench_shares() -> None:
    """The interval makes 2,000 samples span some whole periods."""
    for hangdog in HANGDOG, f"{WITHOUT_PERF} {HANGDOG}":
        print("with perf" if hangdog == HANGDOG else "without perf", flush=True)
        for period, interval in ("0.001", "2ms"), ("0.03", "2ms"), ("1", "5ms"):
            loops = [f"{language}:{period}" for language in ("c", "python", "java", "go")]
            subprocess.call([sys.executable, TOP / "tests/yardsticks/duty/trial.py", hangdog, interval, *loops])


def switches(pid: int) -> int:
    files = pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[2]) for file in files)


def ask(job: "subprocess.Popen[bytes]") -> list[int]:
    assert job.stdout
    job.send_signal(signal.SIGUSR1)
    return [int(word) for word in job.stdout.readline().split()]


def longest_gap(job: "subprocess.Popen[bytes]", command: Command) -> int:
    ask(job)
    cost(command)
    return ask(job)[0]


def bench_stops() -> None:
    with running(PARKED, 100) as job:
        before = switches(job.pid)
        cost(stacks(job.pid))
        tell("blocked threads woken", "of 101", switches(job.pid) - before, "<=", 0, "")

    cpus = sorted(os.sched_getaffinity(0))
    with running("taskset", "-c", cpus[-1], BUSY, 1) as job:
        pinned = ["taskset", "-c", cpus[0]]
        ours, theirs, idle = (
            statistics.median(longest_gap(job, [*pinned, *command]) for _ in range(31))
            for command in (stacks(job.pid, "--no-lines"), ["eu-stack", "-p", job.pid], ["true"])
        )
    figures = f"{theirs} us under eu-stack, {idle} us left alone"
    tell("a running thread held up", figures, ours, "<=", min(200, theirs), " us")


def own_processes(parent: int) -> list[pathlib.Path]:
    """The parent, the watcher and the reaper: each the first child of the one before."""
    found = [pathlib.Path(f"/proc/{parent}")]
    for _ in range(2):
        children = (found[-1] / "task" / found[-1].name / "children").read_text().split()
        found.append(pathlib.Path("/proc", children[0]))
    return found


def cost_of_watching(*job: object, interval: float = 0.05) -> tuple[float, float]:
    """CPU seconds per look, its workers' included, and the least PSS in MB."""

    def cpu() -> float:
        fields = [(each / "stat").read_text().rsplit(")", 1)[1].split() for each in processes]
        return sum(int(tick) for own in fields for tick in own[11:15]) / os.sysconf("SC_CLK_TCK")

    def pss() -> float:
        texts = [(each / "smaps_rollup").read_text() for each in processes]
        return sum(int(text.split("Pss:")[1].split()[0]) for text in texts) * 1024 / MEGABYTE

    haste = ["--interval", interval, "--patience", interval * LOOKS_TO_A_PATIENCE]
    with running(HANGDOG, "run", *haste, "--report", os.devnull, "--", *job) as parent:
        time.sleep(8)
        processes = own_processes(parent.pid)
        before, start = cpu(), time.monotonic()
        time.sleep(15)
        return (cpu() - before) / ((time.monotonic() - start) / interval), pss()


def bench_run() -> None:
    ours, theirs = race(201, [HANGDOG, "run", "--", "true"], ["timeout", 10, "true"])
    tell("run -- true, against timeout", f"{ms(ours)}, {ms(theirs)}", ours / theirs, "<=", 4, " x")

    look, memory = cost_of_watching(BUSY, 16)
    tell("a look at 16 threads, one busy", "CPU", look * 1000, "<=", 1, " ms")
    tell("memory between looks", "PSS of all three processes", memory, "<=", 6, " MB")

    look, _ = cost_of_watching(PARKED, 1000)
    with running(PARKED, 1000) as job:
        (floor,) = race(11, [FLOOR, job.pid])
    tell("a look at 1,000 parked threads, against floor", ms(look), look / floor, "<=", 0.25, " x")

    shell = "for _ in $(seq 5000); do sleep 1000 & done; echo; while :; do :; done"
    look, _ = cost_of_watching("sh", "-c", shell, interval=1)
    tell("a look at 5,000 processes, one busy", "CPU", look * 1000, "<=", 80, " ms")


WAKERS = """
import threading, time
def rest():
    while True:
        time.sleep(2)
for _ in range(999):
    threading.Thread(target=rest).start()
print("ready", flush=True)
rest()
"""


def cpu_of_tree(pid: int) -> float:
    """In seconds, with the children that have been reaped."""
    folder = pathlib.Path(f"/proc/{pid}")
    try:
        ticks = (folder / "stat").read_text().rsplit(")", 1)[1].split()[11:15]
        children = (folder / f"task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(cpu_of_tree(int(each)) for each in children)


def bench_top() -> None:
    """At its default settings, in tmux, from its 20th second to its 80th."""
    jobs: dict[str, Command] = {
        "parked": [PARKED, 1000],
        "one busy": [BUSY, 1000],
        "all waking every 2 s": ["/usr/bin/python3", "-c", WAKERS],
    }
    for name, command in jobs.items():
        with running(*command) as job, tempfile.TemporaryDirectory() as folder:
            tmux = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull]
            session = ["new-session", "-dP", "-F", "#{pane_pid}", "-x", "130", "-y", "40"]
            top = int(subprocess.check_output([*tmux, *session, HANGDOG, "top", str(job.pid)]))
            time.sleep(20)
            before = cpu_of_tree(top)
            time.sleep(60)
            used = cpu_of_tree(top) - before
            screen = subprocess.check_output([*tmux, "capture-pane", "-p"])
            subprocess.run([*tmux, "kill-server"], check=True)
        if b"100%" not in screen:
            sys.exit("bench: top shows no threads")
        tell(f"top on 1,000 threads, {name}", "all its processes", used / 60 * 100, "<=", 1, "% of a core")


def bench_mpi() -> None:
    """Over UCX's TCP, which leaves shared memory still, so that the ranks get breakpoints."""

    def rate(command: Command) -> float:
        return float(subprocess.check_output([str(word) for word in command]))

    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/mpi-rate"
        subprocess.check_call(["mpicc", "-O2", "-o", program, TOP / "tests/yardsticks/mpi-rate.c"])
        job = ["env", "UCX_TLS=tcp,self", "UCX_NET_DEVICES=lo", "mpirun", "--allow-run-as-root"]
        job += ["--oversubscribe", "--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any"]
        job += ["--mca", "pml_ucx_devices", "any", "-np", "2", program, "15"]

        # Five times the default's looks, and ten times its surveys.
        watch = [HANGDOG, "run", "--interval", "1", "--patience", "60", "--report", os.devnull, "--"]
        rates = [(rate(job), rate([*watch, *job])) for _ in range(7)]
    alone, watched = (statistics.median(column) for column in zip(*rates))
    spread = statistics.stdev(each for each, _ in rates) / alone * 100
    figures = f"{watched:.0f} rounds a second, {alone:.0f} unwatched (deviation {spread:.2g}%)"
    tell("an MPI loop slowed", figures, (1 - watched / alone) * 100, "<=", 1, "%")


def bench_sweep() -> None:
    with contextlib.ExitStack() as stack:
        state = stack.enter_context(tempfile.TemporaryDirectory())
        for _ in range(200):
            stack.enter_context(running(PARKED, 9))
        sweep = [HANGDOG, "sweep", "--name", "parked", "--state-dir", state]
        costs = [cost(sweep) for _ in range(5)]
        hung = cost([*sweep, "--patience", "0.1"])
    figures = f"{ms(max(each.wall for each in costs))} in all"
    tell("a sweep of 200 jobs, CPU", figures, max(each.cpu for each in costs), "<=", 1, " s")
    tell("the same if all hang at once, CPU", f"{ms(hung.wall)} in all", hung.cpu, "<=", 0.7, " s")


def judge_crowd(shape: str, count: int) -> tuple[float, float]:
    """The CPU time and the memory that `check` takes to call it hung."""
    with running(CROWD, shape, count) as job:
        check: Command = [HANGDOG, "check", "--patience", "1", "--interval", "0.5", job.pid]
        words = [str(word) for word in check]
        if subprocess.run(words, stdout=subprocess.DEVNULL, check=False).returncode != 2:
            sys.exit(f"bench: crowd {shape} {count} is not called hung")
        return statistics.median(cost(check).cpu for _ in range(3)), peak(check)


def bench_crowd() -> None:
    for shape, count in (("pipe", 1000), ("flock", 1000), ("pipes", 1000), ("unix", 10000)):
        (few, _), (many, memory) = judge_crowd(shape, count // 10), judge_crowd(shape, count)
        work = f"crowd {shape} {count}"
        tell(f"{work}, CPU", f"{ms(few)} for a tenth", many, "<=", 3, " s")
        tell(f"{work}, against a tenth", "CPU", many / few, "<=", 12, " x")
        tell(f"{work}, memory", "its largest process", memory, "<=", 100, " MB")


def look_at(trace: pathlib.Path, share: float) -> dict[str, Any]:
    """The snapshot so far through a trace."""
    looks = lzma.decompress(trace.read_bytes()).splitlines()
    return dict(json.loads(looks[round(share * (len(looks) - 1))]))


def bench_judge() -> None:
    """Each node has 20 jobs, which are the corpus's in turn. One in ten is hung."""
    traces = TOP / "tests/replay/traces"
    healthy, hung = (
        [look_at(file, share) for file in sorted(traces.glob(f"{kind}-*.xz"))]
        for kind, share in (("healthy", 0.5), ("hung", 1))
    )
    times = []
    with tempfile.NamedTemporaryFile("w") as file:
        for nodes in (100, 1000):
            file.seek(0)
            for job in range(20 * nodes):
                pool = healthy if job % 10 else hung
                snapshot = pool[job // 10 % len(pool)]
                snapshot["host"] = f"node{job // 20:04}"
                snapshot["job"].update(scheduler="slurm", id=str(job), nodes=1)
                print(json.dumps(snapshot, separators=(",", ":")), file=file)
            file.flush()
            judge = [HANGDOG, "judge", "--format", "brief", file.name]
            times += race(3, judge)
        memory, size = peak(judge), file.tell() / MEGABYTE
    tell("judging 20,000 jobs of 1,000 nodes", f"{size:.0f} MB of snapshots", times[1], "<=", 10, " s")
    tell("the same, against a tenth", ms(times[0]), times[1] / times[0], "<=", 12, " x")
    tell("the same, memory", "peak", memory, "<=", 500, " MB")


def bench_merge() -> None:
    report = json.loads((TOP / "tests/report/format-1.json").read_text())
    times = []
    with tempfile.NamedTemporaryFile("w") as file:
        for count in (1000, 10000):
            file.seek(0)
            for task in range(count):
                report["host"] = f"node{task % 500:03}"
                report["job"].update(scheduler="slurm", id="42", task=str(task))
                print(json.dumps(report), file=file)
            file.flush()
            times += race(3, [HANGDOG, "show", file.name])
        memory, size = peak([HANGDOG, "show", file.name]), file.tell() / MEGABYTE
    figures = f"{ms(times[1])} for {size:.0f} MB"
    tell("merging 10,000 reports, against 1,000", figures, times[1] / times[0], "<=", 12, " x")
    tell("merging 10,000 reports, rate", "of JSON", size / times[1], ">=", 100, " MB/s")
    tell("merging 10,000 reports, memory", "peak", memory, "<=", 100, " MB")


def bench_waste() -> None:
    """The worst case: every line is another job's, and has all its members."""
    entry = json.loads((TOP / "tests/waste/format-1.jsonl").read_text().splitlines()[0])
    with tempfile.NamedTemporaryFile("w") as file:
        for job in range(1_000_000):
            for key, moment in (("since", job * 30), ("time", job * 30 + job % 7200)):
                entry[key] = time.strftime("%FT%TZ", time.gmtime(1767225600 + moment))
            entry.update(job=str(job), user=f"user{job % 997}", queue=f"queue{job % 11}")
            entry.update(fingerprint=f"{job % 9973 * 0x9E3779B97F4A7:016x}")
            print(json.dumps(entry, separators=(",", ":")), file=file)
        file.flush()
        waste = [HANGDOG, "waste", "--format", "html", file.name]
        taken = sorted(cost(waste) for _ in range(3))[1]
        memory, size = peak(waste), file.tell() / MEGABYTE
    figures = f"{ms(taken.cpu)} of CPU and {memory:.0f} MB for {size:.0f} MB"
    tell("waste of a million lines", figures, taken.wall, "<=", 5, " s")


BENCHES: dict[str, Callable[[], None]] = {
    "stacks": bench_stacks,
    "debug": bench_debug,
    "java": bench_java,
    "python": bench_python,
    "profile": bench_profile,
    "rate": bench_rate,
    "shares": bench_shares,
    "stops": bench_stops,
    "run": bench_run,
    "top": bench_top,
    "mpi": bench_mpi,
    "sweep": bench_sweep,
    "crowd": bench_crowd,
    "judge": bench_judge,
    "merge": bench_merge,
    "waste": bench_waste,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHES):
        sys.exit(f"bench: no benchmark {unknown.pop()}; there are {', '.join(BENCHES)}")
    for name in sys.argv[1:] or BENCHES:
        BENCHES[name]()
