# Parent and child each wait for the other to speak first on a Unix socket.
import os
import socket

ours, theirs = socket.socketpair()
if os.fork() == 0:
    ours, theirs = theirs, ours
theirs.close()
ours.sendall(ours.recv(100))
