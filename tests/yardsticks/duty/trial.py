"""
trial.py HANGDOG INTERVAL LANGUAGE:PERIOD...: takes 2,000 samples of each of this folder's loops,
and compares their shares with those that the loop has measured itself. HANGDOG may have several
words. It prints a line for each, and fails if one is off by over 3 points, or pairs 1% of its
samples with the wrong state.
"""

import json
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

HERE = pathlib.Path(__file__).resolve().parent
FUNCTIONS = "first", "second", "rest"
SAMPLES = 2000


def build(language: str, folder: str) -> list[str]:
    program = f"{folder}/duty"
    if language == "python":
        return [sys.executable, f"{HERE}/duty.py"]
    if language == "java":
        subprocess.check_call(["javac", "-d", folder, HERE / "Duty.java"])
        return ["java", "-cp", folder, "Duty"]
    compiler = ["cc", "-O2", "-g"] if language == "c" else ["go", "build"]
    subprocess.check_call([*compiler, "-o", program, HERE / f"duty.{language}"])
    return [program]


def count(report: dict[str, Any]) -> tuple[list[float], float, float]:
    """In percent: the share of each function, of wrong pairs, and of samples without a stack."""
    rounds, found, wrong, unread = report["profile"]["rounds"], [0, 0, 0], 0, 0
    for thread in report["profile"]["threads"]:
        for tally in thread["samples"]:
            frames = report["stacks"][tally["stack"]]["frames"] if "stack" in tally else []
            names = {frame.get("function", "").split(".")[-1].split("(")[0] for frame in frames}
            unread += 0 if frames else tally["count"]
            for index, name in enumerate(FUNCTIONS):
                if name in names:
                    found[index] += tally["count"]
                    # A call of sleep takes CPU too, but there a native frame says so.
                    is_unexplained = tally["activity"] == "runs" and not any("module" in each for each in frames)
                    wrong += tally["count"] * (is_unexplained if name == "rest" else tally["activity"] == "waits")
    return [100 * each / rounds for each in found], 100 * wrong / rounds, 100 * unread / rounds


def measure(hangdog: list[str], interval: str, language: str, period: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen([*build(language, folder), period], stdout=subprocess.PIPE) as job:
            assert job.stdout
            before = [job.stdout.readline() for _ in range(3 if float(period) < 0.5 else 2)][-1]
            options = ["--count", str(SAMPLES), "--interval", interval, "--report", f"{folder}/r"]
            subprocess.run([*hangdog, "stacks", *options, str(job.pid)], stdout=subprocess.DEVNULL, check=False)
            job.kill()
            after = job.stdout.readlines()[-1]
        shares, wrong, unread = count(json.loads(pathlib.Path(folder, "r").read_text()))

    spent = [float(last) - float(first) for first, last in zip(before.split(), after.split())]
    # A goroutine that sleeps is on no thread.
    pairs = [(share, 100 * each / sum(spent)) for share, each in zip(shares, spent)][: 2 if language == "go" else 3]
    is_true = max(abs(share - truth) for share, truth in pairs) <= 3 and wrong < 1
    figures = ", ".join(f"{share:.1f} of {truth:.1f}" for share, truth in pairs)
    print(f"{'ok  ' if is_true else 'MISS'} {language}, every {period} s: {figures}; {wrong:.1f}% in the wrong state, {unread:.1f}% without a stack", flush=True)
    return is_true


if __name__ == "__main__":
    results = [measure(sys.argv[1].split(), sys.argv[2], *each.split(":")) for each in sys.argv[3:]]
    sys.exit(not all(results))
