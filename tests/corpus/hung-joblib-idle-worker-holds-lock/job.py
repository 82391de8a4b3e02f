"""A task leaves a file locked, as an unclosed HDF5 file or database does."""
import fcntl
from joblib.externals.loky import get_reusable_executor

def write(path):
    import builtins
    builtins.store = open(path, "w")
    fcntl.flock(builtins.store, fcntl.LOCK_EX)

if __name__ == "__main__":
    pool = get_reusable_executor(max_workers=1, timeout=86400)
    pool.submit(write, "store").result()
    with open("store") as store:
        fcntl.flock(store, fcntl.LOCK_SH)
    print("done")
