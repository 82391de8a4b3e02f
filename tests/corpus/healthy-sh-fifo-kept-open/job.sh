# shellcheck shell=bash
mkfifo f
head -n 1 f &
exec 3>f
wait
