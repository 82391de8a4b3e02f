# shellcheck shell=sh
# The FIFO has no name any more, so only the shell can write to it.
mkfifo lines
sort lines >sorted &
exec 3>lines
rm lines
seq 10 >&3
wait
