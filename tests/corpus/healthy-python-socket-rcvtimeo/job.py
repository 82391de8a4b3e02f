# Both ends of a socket read, but one gives up after 12 s, by SO_RCVTIMEO, which no argument of
# the call shows.
import os
import socket
import struct

ours, theirs = socket.socketpair()
if os.fork() == 0:
    ours.close()
    theirs.recv(1)
    os._exit(0)
theirs.close()
ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 12, 0))
try:
    ours.recv(1)
except BlockingIOError:
    ours.close()
os.wait()
