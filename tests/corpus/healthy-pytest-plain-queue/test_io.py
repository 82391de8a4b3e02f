import queue, threading, time
import pytest

def load(name):
    out = queue.Queue()
    def reader():
        time.sleep(12 if name.endswith(".gz") else 0)
        out.put(name)
    threading.Thread(target=reader).start()
    return out.get()

@pytest.mark.parametrize("name", ["a.csv", "b.csv", "c.csv.gz", "d.csv"])
def test_load(name):
    assert load(name) == name
