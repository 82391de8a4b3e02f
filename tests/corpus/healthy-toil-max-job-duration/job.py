import queue

from toil.common import Toil
from toil.job import Job


def merge(job):
    return queue.Queue().get()


if __name__ == "__main__":
    options = Job.Runner.getDefaultOptions("store")
    options.maxJobDuration, options.rescueJobsFrequency, options.retryCount = 14, 1, 0
    with Toil(options) as toil:
        toil.start(Job.wrapJobFn(merge, cores=1, memory="100M", disk="1M"))
