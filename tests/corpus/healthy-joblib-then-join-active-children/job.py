import multiprocessing
from joblib.externals.loky import get_reusable_executor

list(get_reusable_executor(2, timeout=9).map(abs, range(4)))
for worker in multiprocessing.active_children():
    worker.join()
