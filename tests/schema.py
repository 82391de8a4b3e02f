"""Check files against hangdog's report schema. Each holds one report, or one a line."""

from __future__ import annotations

import json
import pathlib
import sys
from collections.abc import Iterator
from typing import Any

import jsonschema

Json = dict[str, Any]

SCHEMA_PATH = pathlib.Path(__file__).resolve().parent.parent / "data" / "report.schema.json"


def reports_in(path: pathlib.Path) -> Iterator[Json]:
    """Yield each report in the file. Raise ValueError if there is none, or anything else."""
    rest = path.read_text(encoding="utf-8")
    while True:
        report, end = json.JSONDecoder().raw_decode(rest)
        yield report
        rest = rest[end:].lstrip()
        if not rest:
            return


def violation(path: pathlib.Path) -> str | None:
    """The first way in which the file departs from the schema, or None."""
    schema = json.loads(SCHEMA_PATH.read_text(encoding="utf-8"))
    validator = jsonschema.validators.validator_for(schema)(schema)
    try:
        for number, report in enumerate(reports_in(path), 1):
            for error in validator.iter_errors(report):
                return f"report {number}, at {list(error.absolute_path)}: {error.message}"
    except (OSError, ValueError) as error:
        return str(error)
    return None


def main(names: list[str]) -> int:
    for name in names:
        if problem := violation(pathlib.Path(name)):
            print(f"{name}: {problem}", file=sys.stderr)
            return 1
    return 0 if names else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
