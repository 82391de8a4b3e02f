"""Each of two tasks goes on only once the other has started."""
import os, signal, sys

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
if sys.argv[1] == "first":
    with open("pid", "w") as file:
        print(os.getpid(), file=file)
    signal.sigwait([signal.SIGINT])
else:
    with open("pid") as file:
        os.kill(int(file.read()), signal.SIGINT)
