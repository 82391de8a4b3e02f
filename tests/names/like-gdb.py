"""Run by gdb on a live process: writes each thread's frames to gdb.json."""

import json

import gdb

threads = {}
for thread in gdb.selected_inferior().threads():
    frames = []
    try:
        thread.switch()
        frame = gdb.newest_frame()
    except gdb.error:  # a zombie leader
        continue
    while frame:
        # gdb deduces tail calls, which have left nothing on the stack.
        if frame.type() != gdb.TAILCALL_FRAME:
            frames.append({"function": frame.name(), "line": frame.find_sal().line})
        frame = frame.older()
    threads[thread.ptid[1]] = frames
with open("gdb.json", "w", encoding="utf-8") as file:
    json.dump(threads, file)
