"""The corpus's cases, and what a live run or a replay of one must find."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
from pathlib import Path

CORPUS = Path(__file__).resolve().parent
sys.path.insert(0, str(CORPUS.parent))
import schema


@dataclasses.dataclass
class Case:
    """A case.json; docs/testing.md describes the fields."""

    expect: str
    why: str
    needs: list[str]
    build: str
    run: list[str]
    conda: list[str] = dataclasses.field(default_factory=list)
    kinds: list[str] = dataclasses.field(default_factory=list)
    culprit: str = ""
    confidence: str | None = None
    silent: bool = False
    deadlocks: bool = False
    needs_breakpoint: bool = False
    needs_perf: bool = False
    feeder: str = ""
    gpu: str = ""
    patience: int = 4
    early: bool = False
    same_bug_as: str = ""
    source: str = ""
    packages: list[str] = dataclasses.field(default_factory=list)
    blame: list[str] = dataclasses.field(default_factory=list)
    says: list[str] = dataclasses.field(default_factory=list)


def load(folder: Path) -> Case:
    return Case(**json.loads((folder / "case.json").read_bytes()))


def without_rules(case: Case) -> Case:
    """What is still expected if hangdog knows no library."""
    return dataclasses.replace(case, expect="healthy" if case.expect == "healthy" else "suspect",
                               silent=False, kinds=[], culprit="", confidence=None, blame=[], says=[])


def find(corpus: Path, pattern: str) -> list[Path]:
    """The folders of the cases whose name matches."""
    return sorted(file.parent for file in corpus.glob("*/case.json")
                  if re.search(pattern, file.parent.name))


def blamed_names(report: schema.Json, finding: schema.Json) -> str:
    """The summary, and the process, thread and function names of the finding's threads."""
    names = [finding["summary"]]
    for process in report["processes"]:
        for thread in process["threads"]:
            if thread["tid"] in finding["threads"]:
                names += [process["name"], thread["name"], thread.get("runtime_name", "")]
                if "stack" in thread:
                    frames = report["stacks"][thread["stack"]]["frames"]
                    names += [frame.get("function", "") for frame in frames]
    return "\n".join(names)


def fault_of_finding(case: Case, report: schema.Json) -> str | None:
    """What is wrong with the first finding of a hung or suspect case, or None."""
    finding = report["findings"][0]
    if case.kinds and finding["kind"] not in case.kinds:
        return f"called {finding['kind']}, not {' or '.join(case.kinds)}"
    if case.confidence not in (None, finding["confidence"]):
        return f"called {finding['confidence']}, not {case.confidence}"
    if not re.search(case.culprit, blamed_names(report, finding)):
        return f"culprit /{case.culprit}/ not named"
    places = [f"{Path(place.get('file', '')).name}:{place.get('line')}"
              for place in finding.get("blame", [])[:3]]
    if case.blame and not set(places) & set(case.blame):
        return f"blames {', '.join(places) or 'no line'}, not {' or '.join(case.blame)}"
    words = " ".join([finding["summary"], *finding.get("inputs", []), finding.get("advice", ""),
                      *finding.get("context", []), finding["evidence"][-1]])
    return next((f"does not say /{said}/" for said in case.says if not re.search(said, words)), None)


def is_false_alarm(case: Case, report: schema.Json) -> bool:
    """Whether a healthy case must not get this report. One that deadlocks must only be spared."""
    if not report["findings"] or case.silent:
        return bool(report["findings"])
    return report["verdict"] == "hung" and not (case.deadlocks and
                                                "spared_for_s" in report["findings"][0])


def turn_off_rules(folder: Path) -> list[str]:
    """The option that replaces each built-in rule file by an empty one, which is made there."""
    for rules in (CORPUS.parents[1] / "rules").glob("*.rules"):
        (folder / rules.name).touch(0o644)
    return ["--rules", str(folder)]


def claim_fingerprint(bug: str, report: schema.Json, bugs: dict[str, str]) -> str | None:
    """Different hangs must have different fingerprints. `bugs` holds those seen so far."""
    owner = bugs.setdefault(report["findings"][0]["fingerprint"], bug)
    return None if owner == bug else f"has the fingerprint of {owner}"
