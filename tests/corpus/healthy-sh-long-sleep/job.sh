# shellcheck shell=sh
# Twelve silent seconds without any CPU use.
sleep 12
echo finished
