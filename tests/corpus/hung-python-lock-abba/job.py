# Two threads take two locks in opposite orders.
import threading

a, b, both_hold_one = threading.Lock(), threading.Lock(), threading.Barrier(2)


def transfer(source, target):
    with source:
        both_hold_one.wait()
        with target:
            print("moved")


threading.Thread(target=transfer, args=(a, b)).start()
transfer(b, a)
