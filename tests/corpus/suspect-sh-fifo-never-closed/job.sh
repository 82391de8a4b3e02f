#!/bin/sh
# The shell keeps a FIFO open for writing while it waits for the sort that reads it.
mkfifo lines
sort lines >sorted &
exec 3>lines
seq 10 >&3
wait
