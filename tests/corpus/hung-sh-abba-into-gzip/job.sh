# shellcheck shell=bash
# gzip catches SIGHUP to clean up, and the trap cannot run before the pipeline ends.
trap 'echo checkpoint' USR1
./job | gzip >out.gz
echo finished
