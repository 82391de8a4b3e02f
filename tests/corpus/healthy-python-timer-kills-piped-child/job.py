# communicate() polls a stuck child, which a Timer kills after 12 s.
import subprocess
import sys
import threading

stuck = [sys.executable, "-c", "import threading; threading.Event().wait()"]
child = subprocess.Popen(stuck, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
threading.Timer(12, child.kill).start()
child.communicate()
