# A read of a pipe that nobody writes is ended by signal.alarm after 12 s.
import os
import signal
import sys

signal.signal(signal.SIGALRM, lambda *_: sys.exit(0))
signal.alarm(12)
reader, writer = os.pipe()
os.read(reader, 1)
