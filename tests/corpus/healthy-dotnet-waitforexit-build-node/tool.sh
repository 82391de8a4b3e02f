python3 -c 'import threading; threading.Event().wait(12)' &
echo built
