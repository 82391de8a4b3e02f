"""stuck.py HOW STATUS: ends with that status, but a thread or an exit handler waits for ever."""

import atexit
import gzip
import sys
import threading

how, status = sys.argv[1], int(sys.argv[2])
out = open("out.txt", "w")
out.write("result\n")
if how != "unflushed":
    out.flush()
if how == "printed":
    atexit.register(threading.Event().wait)
    atexit.register(sys.stdout.write, "result")
elif how == "handler":
    atexit.register(threading.Event().wait)
else:
    threading.Thread(target=threading.Event().wait).start()
if how == "archive":
    archive = gzip.open("out.gz", "wb")
    archive.write(b"result\n")
    archive.flush()
if how == "binary":
    table = open("out.bin", "wb", buffering=0)
    table.write(bytes(8))
if how == "piped-archive":
    archive = gzip.GzipFile(fileobj=sys.stdout.buffer, mode="wb")
    archive.write(b"result\n")
    sys.stdout.flush()
if how == "throw":
    raise ValueError("no result")
if how == "interrupt":
    raise KeyboardInterrupt
if how != "return":
    sys.exit(status)
