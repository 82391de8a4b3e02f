# shellcheck shell=sh
busybox timeout 86400 ./job
echo finished
