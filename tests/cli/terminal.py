"""terminal.py HANGDOG: types at an interactive shell that runs a job under hangdog."""
import os
import pty
import re
import select
import sys
import time
from pathlib import Path

LIMIT_S = 30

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
            assert select.select([self.terminal], [], [], LIMIT_S)[0], f"no /{answer}/"
            text = os.read(self.terminal, 4096).decode()
            print(text, end="", flush=True)
            self.unread += text
        printed, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return printed

    def start(self, line: str) -> int:
        """Returns the pid that the command prints."""
        return int(self.type(line, r"started \d+\s").split()[-1])

    def suspend(self, reader: int, prompt: str) -> None:
        """A shell awaits only its children. Until it has stopped, a reader can take the next key."""
        self.type("\x1a", f"Stopped.*{prompt}")
        end = time.monotonic() + LIMIT_S
        while "State:\tT" not in Path(f"/proc/{reader}/status").read_text(encoding="utf-8"):
            assert time.monotonic() < end, "the job has not stopped"
            time.sleep(0.01)

    def status(self) -> int:
        return int(self.type("echo status=$?\n", r"status=\d+\s+prompt> ").split("=")[-1].split()[0])


def control_job(shell: Shell, command: str) -> None:
    shell.type(f'"$HANGDOG" run --interval 0.05 {command}\n', "terminal: True True True")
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


def lead_a_group(shell: Shell) -> None:
    """timeout makes a group, and ignores the SIGTTIN that stops its child."""
    run = '"$HANGDOG" run --kill timeout 1000 '
    echo = """sh -c 'echo st""arted $$; while read x; do echo "got $x"; done'"""

    shell.type(run + "head -1\n", "head -1")
    shell.type("one\n", r"one\s+one\s+prompt> ")
    assert shell.status() == 0

    shell.type("stty tostop; " + run + "echo wr''itten; stty -tostop\n", "written.*prompt> ")

    for pipeline in "", " | cat":
        reader = shell.start(run + echo + pipeline + "\n")
        shell.type("two\n", "got two")
        shell.suspend(reader, "prompt> ")
        shell.type("fg\n", "timeout")
        shell.type("three\n", "got three")
        shell.type("\x03", "prompt> ")
        assert shell.status() == 130

    # In the background it leaves the terminal to the shell.
    shell.type(run + echo + " &\n", "started")
    assert shell.status() == 0
    shell.type("fg\n", "timeout")
    shell.type("four\n", "got four")
    shell.type("\x04", "prompt> ")

    # The job, its pipeline, the job again and, after its end, the pipeline read in turn.
    os.mkfifo("turn")
    job = """sh -c 'read x; echo $x; read x <turn; read x; echo $x'"""
    rest = """{ read x; echo "1 $x"; read x </dev/tty; echo "2 $x"; echo >turn;
                read x; echo "3 $x"; cat; read x </dev/tty; echo "4 $x"; }"""
    shell.type(f"{run}{job} | {rest}\n", '"4 ')
    for turn, word in enumerate(["five", "six", "seven", "eight"], 1):
        shell.type(word + "\n", f"{turn} {word}")
    shell.type("", "prompt> ")
    assert shell.status() == 0

    # A shell moves the terminal about by itself.
    shell.type('PS1="in""ner> " "$HANGDOG" run bash --norc --noediting -i\n', "inner> ")
    shell.suspend(shell.start(echo + "\n"), "inner> ")
    shell.type("fg\n", "while")
    shell.type("nine\n", "got nine")
    shell.type("\x04", "inner> ")
    shell.type("exit 5\n", "prompt> ")
    assert shell.status() == 5

    # As under ssh -t, hangdog leads the session, so Ctrl-Z must leave nothing stopped.
    shell.type("exec " + run + echo + "\n", "started")
    shell.type("ten\n", "got ten")
    shell.type("\x1a", r"\^Z")
    shell.type("eleven\n", "got eleven")


def main() -> None:
    shell = Shell(sys.argv[1])
    control_job(shell, 'python3 -c "$JOB"')
    control_job(shell, 'python3 -c "import os; os.setpgid(0, 0); exec(os.environ[\'JOB\'])"')

    # A shell leaves its loop only if the command has died of the interrupt.
    shell.type('while :; do "$HANGDOG" run sh -c "echo st\'\'arted; exec cat"; done\n', "started")
    shell.type("\x03", "prompt> ")
    assert shell.status() == 130

    lead_a_group(shell)


if __name__ == "__main__":
    main()
