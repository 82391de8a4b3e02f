# shellcheck shell=sh
busybox timeout -s KILL 9 ./job || echo fallback
