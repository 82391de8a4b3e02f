"""What PyTorch and JAX do with a GPU, on the stand-ins.

`python3 -m gpu RANKS SCRIPT` takes the place of torchrun.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

TINY, TRAINING, TENSORS = 2, 5, 6  # of enum load
UNIQUE_ID_SIZE = 16

cudart = ctypes.CDLL("libcudart.so.13")
nccl = ctypes.CDLL("libnccl.so.2")
libtorch = ctypes.CDLL("libtorch_cuda.so")


@functools.cache
def start_autograd() -> None:
    libtorch.start_autograd()


def launch(load: int, ms: int) -> None:
    cudart.cudaLaunchKernel(load, ms)


def backward(load: int, ms: int) -> None:
    start_autograd()
    launch(load, ms)


def item() -> None:
    cudart.cudaStreamSynchronize()


def synchronize() -> None:
    cudart.cudaDeviceSynchronize()


@functools.cache
def xla() -> ctypes.CDLL:
    importlib.import_module("jaxlib.version")
    ctypes.CDLL("libjax_common.so")
    plugin = ctypes.CDLL("xla_cuda_plugin.so")
    plugin.start_client()
    return plugin


def fori_loop(rounds: int, ms: int) -> None:
    xla().run_loop(rounds, ms)


@functools.cache
def start_store() -> bytes:
    """Returns its port."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    libtorch.start_store(listener.detach())
    return b"%d" % port


def unique_id() -> bytes:
    unique = ctypes.create_string_buffer(UNIQUE_ID_SIZE)
    nccl.ncclGetUniqueId(unique)
    return unique.raw


class ProcessGroup:
    """All the ranks. As in PyTorch, a communicator is set up when it is first used, and sends and
    receives have one of their own."""

    def __init__(self, name: str = "world") -> None:
        self.name = name
        self.rank, self.size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self.communicators: dict[str, ctypes.c_void_p] = {}
        store = socket.create_connection(("127.0.0.1", int(self.share("store", start_store))))
        libtorch.start_watchdog(store.detach())

    def share(self, key: str, make: Callable[[], bytes]) -> bytes:
        """Rank 0 makes a value, and all get it."""
        path = Path(f"/dev/shm/{os.getppid()}-{self.name}-{key}")
        if self.rank == 0:
            path.with_suffix(".new").write_bytes(make())
            path.with_suffix(".new").rename(path)
        while not path.exists():
            time.sleep(0.01)
        return path.read_bytes()

    def communicator(self, purpose: str = "collectives") -> ctypes.c_void_p:
        if purpose not in self.communicators:
            made = self.communicators[purpose] = ctypes.c_void_p()
            nccl.ncclCommInitRank(ctypes.byref(made), self.size, self.share(purpose, unique_id),
                                  self.rank)
        return self.communicators[purpose]

    def broadcast(self) -> None:
        nccl.ncclBroadcast(self.communicator())

    def reduce(self) -> None:
        nccl.ncclReduce(self.communicator())

    def all_reduce(self) -> None:
        nccl.ncclAllReduce(self.communicator())

    def barrier(self) -> None:
        self.all_reduce()
        item()

    def send(self, peer: int) -> None:
        nccl.ncclSend(peer, self.communicator("pairs"))

    def recv(self, peer: int) -> None:
        nccl.ncclRecv(peer, self.communicator("pairs"))

    def share_model(self) -> None:
        """What DistributedDataParallel launches before it trains."""
        nccl.ncclAllGather(self.communicator())
        for _ in range(4):
            self.broadcast()

    def destroy(self) -> None:
        for communicator in self.communicators.values():
            nccl.ncclCommDestroy(communicator)


def run_ranks(count: int, script: list[str]) -> int:
    """Like torchrun, it loads the driver but makes no context."""
    ctypes.CDLL("libcuda.so.1").cuInit()
    shared = dict(os.environ, WORLD_SIZE=str(count), LOCAL_WORLD_SIZE=str(count))
    ranks = [subprocess.Popen([sys.executable, *script],
                              env=dict(shared, RANK=str(rank), LOCAL_RANK=str(rank)))
             for rank in range(count)]
    failed = any(os.wait()[1] for _ in ranks)
    for rank in ranks:
        rank.kill()
    return int(failed)


if __name__ == "__main__":
    sys.exit(run_ranks(int(sys.argv[1]), sys.argv[2:]))
