import threading

sent = threading.Event()

def send(batches):
    print("sent", batches.pop(), flush=True)
    if batches:
        threading.Timer(5.5, send, [batches]).start()
    else:
        sent.set()

send(list(range(11)))
sent.wait()
