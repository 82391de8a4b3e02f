# shellcheck shell=ksh disable=SC2118,SC2162
python3 -c "import threading; threading.Event().wait()" |&
read -t 8 -p x; kill $!; exit 0
