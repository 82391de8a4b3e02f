# shellcheck shell=bash
# A hang under two launchers that both catch SIGALRM.
trap 'echo cleaning up' EXIT
timeout 1d ./job
