"""compare-gdb.py REPORT GDB-JSON: names and lines agree wherever gdb has them."""

import json
import re
import sys
from typing import Any


def stem(name: str) -> str:
    """Without what the two tools spell differently: glibc's aliases, and C++'s types."""
    name = re.sub(r"operator\(\)", "operator", name)
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}|\[[^][]*\]", "", name)) != name:
        name = shorter
    name = name.replace(" const", "").split()[-1].split("::")[-1]
    return re.sub(r"^(__GI_)?_*(libc_|GI_)?_*|(_impl|64)$", "", name)


def differences(ours: list[Any], theirs: list[Any]) -> list[str]:
    found = []
    for i, wanted in enumerate(theirs):
        # Past a frame that gdb cannot name, its frames are guesses.
        if not wanted["function"]:
            if i < len(ours) and ours[i].get("kind") == "signal":
                continue
            break
        got = ours[i] if i < len(ours) else {}
        if got.get("kind") == "signal":
            continue
        if stem(got.get("function", "?")) != stem(wanted["function"]):
            found.append(f"#{i}: {got.get('function')}, but gdb says {wanted['function']}")
        elif wanted["line"] and got.get("line") != wanted["line"]:
            found.append(f"#{i} {wanted['function']}: line {got.get('line')}, not {wanted['line']}")
    return found


def main() -> int:
    with open(sys.argv[1], encoding="utf-8") as ours, open(sys.argv[2], encoding="utf-8") as theirs:
        report, threads = json.load(ours), json.load(theirs)
    faults, compared = [], 0
    for thread in (t for p in report["processes"] for t in p["threads"]):
        if wanted := threads.get(str(thread["tid"])):
            compared += len(wanted)
            faults += differences(report["stacks"][thread["stack"]]["frames"], wanted)
    print(*faults, f"{compared} frames compared", sep="\n")
    return int(bool(faults) or not compared)


if __name__ == "__main__":
    sys.exit(main())
