"""plant.py LIBRARY < PLACES: loads a real NCCL, and fills its list with made-up communicators.

Each line of PLACES is a name and a number: an address in the library, or a member's offset.
"""

import ctypes
import signal
import struct
import sys

MAGIC = 0x0280028002800280

place = {name: int(number) for name, number in map(str.split, sys.stdin)}
ctypes.CDLL("libcuda.so.1").cuStreamQuery()
library = ctypes.CDLL(sys.argv[1])
bias = ctypes.c_void_p.from_address(library._handle).value or 0  # link_map begins with it


def make(rank: int, end: int) -> "ctypes.Array[ctypes.c_char]":
    comm = ctypes.create_string_buffer(b"\x55" * place["size"])
    struct.pack_into("Q", comm, place["startMagic"], MAGIC)
    struct.pack_into("Q", comm, place["endMagic"], end)
    struct.pack_into("Q", comm, place["commHash"], 0xFEDCBA9876543210)
    struct.pack_into("i", comm, place["rank"], rank)
    struct.pack_into("i", comm, place["nRanks"], 8)
    struct.pack_into("Q", comm, place["opCount"], 99)
    struct.pack_into("5Q", comm, place["seqNumber"], 11, 12, 13, 14, 15)
    return comm


comms = [make(3, MAGIC), make(4, 0), make(8, MAGIC)]
table = (ctypes.c_void_p * 32)(None, *map(ctypes.addressof, comms))
ctypes.c_void_p.from_address(bias + place["ncclComms"]).value = ctypes.addressof(table)
ctypes.c_int.from_address(bias + place["nNcclComms"]).value = len(table)
print("ready", flush=True)
signal.pause()
