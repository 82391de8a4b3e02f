"""terminal.py HANGDOG: types at an interactive shell that runs a job under hangdog."""
import os
import pty
import re
import sys

JOB = """
import os, signal, sys, threading
def tell_of_interrupts():
    while signal.sigwait([signal.SIGINT]):
        os.write(1, b"interrupted\\n")
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
threading.Thread(target=tell_of_interrupts, daemon=True).start()
print("terminal:", sys.stdin.isatty(), sys.stdout.isatty(), sys.stderr.isatty(), flush=True)
for line in sys.stdin:
    print("read", line.strip().upper(), flush=True)
sys.exit(7)
"""


class Shell:
    def __init__(self, hangdog: str) -> None:
        self.unread = ""
        pid, self.terminal = pty.fork()
        if pid == 0:
            os.environ.update(PS1="prompt> ", TERM="dumb", LC_ALL="C", HISTFILE="", JOB=JOB,
                              HANGDOG=hangdog)
            os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])
        self.type("", "prompt> ")

    def type(self, keys: str, answer: str) -> str:
        """Returns all that was printed up to the end of the answer, a regular expression."""
        os.write(self.terminal, keys.encode())
        while not (match := re.search(answer, self.unread, re.DOTALL)):
            text = os.read(self.terminal, 4096).decode()
            print(text, end="", flush=True)
            self.unread += text
        printed, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return printed

    def status(self) -> int:
        return int(self.type("echo status=$?\n", r"status=\d+\s+prompt> ").split("=")[-1].split()[0])


def main() -> None:
    shell = Shell(sys.argv[1])
    shell.type('"$HANGDOG" run --interval 0.05 python3 -c "$JOB"\n', "terminal: True True True")
    shell.type("one\n", "read ONE")

    shell.type("\x03", "interrupted")
    assert "interrupted" not in shell.type("two\n", "read TWO")

    shell.type("\x1a", "Stopped.*prompt> ")
    assert shell.status() == 148

    # In the background, reading the terminal stops it again.
    shell.type("bg; wait %1\n", "prompt> ")
    shell.type("jobs -l\n", r"Stopped \(tty input\).*prompt> ")

    shell.type("fg\n", "python3")
    assert "interrupted" not in shell.type("three\n", "read THREE")
    shell.type("\x04", "prompt> ")
    assert shell.status() == 7

    # A shell leaves its loop only if the command has died of the interrupt.
    shell.type('while :; do "$HANGDOG" run sh -c "echo st\'\'arted; exec cat"; done\n', "started")
    shell.type("\x03", "prompt> ")
    assert shell.status() == 130


if __name__ == "__main__":
    main()
