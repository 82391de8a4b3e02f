"""Parks with variables of each simple kind, and writes to want.json how Python shows them."""
import json
import os
import pathlib
import threading


def work(name: str, count: int, ratio: float, *rest: object, quiet: bool = True) -> object:
    nothing, negative, tiny, whole = None, -(2**40), 1e-07, 100.0
    text, wide = "it is\ttwo\nlines", "é世💤"
    names, pair, sizes = ["a.csv", "b.csv"], (1, 2.5), {"a": 1, "b": [False]}
    shared = "with an inner function"
    want = {key: repr(value) for key, value in locals().items()}

    many, path = list(range(1000)), pathlib.Path("/data") / "reads" / "NA002.bam"
    password, url, settings = "hunter2", "https://me:hunter2@host/", {"api_key": ["hunter2"]}
    event = threading.Event()
    loop: list[object] = []
    loop.append(loop)
    want.update(many="[0, 1, 2, 3, ... 1000 in all]", path="Path('/data/reads/NA002.bam')",
                password="***", url="'https://me:***@host/'", settings="{'api_key': ***}",
                event="<Event>", loop="[[[... 1 in all]]]")
    pathlib.Path("want.tmp").write_text(json.dumps(want))
    os.rename("want.tmp", "want.json")
    event.wait()
    return lambda: shared


for sample in ["NA002"]:
    work(sample + ".bam", 3, 0.1, "x", 7)
