# Parent and child are deadlocked on a full pipe until a Timer kills the child after 12 s.
import subprocess
import threading

child = subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE)
threading.Timer(12, child.kill).start()
child.wait()
