# Both ends of a socket read, but one gives up after 12 s, by settimeout.
import os
import socket

ours, theirs = socket.socketpair()
if os.fork() == 0:
    ours.close()
    theirs.recv(1)
    os._exit(0)
theirs.close()
ours.settimeout(12)
try:
    ours.recv(1)
except socket.timeout:
    ours.close()
os.wait()
