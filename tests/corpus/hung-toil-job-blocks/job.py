import queue

from toil.common import Toil
from toil.job import Job


def merge(job):
    return queue.Queue().get()


if __name__ == "__main__":
    with Toil(Job.Runner.getDefaultOptions("store")) as toil:
        toil.start(Job.wrapJobFn(merge, cores=1, memory="100M", disk="1M"))
