# shellcheck shell=bash
# A deadlock in the foreground, and an unrelated sleep in the background.
sleep 1000 &
./job
echo 'done'
