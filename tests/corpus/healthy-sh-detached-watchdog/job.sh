# shellcheck shell=bash
python3 -c 'import threading; threading.Event().wait()' & step=$!
( (sleep 8; kill $step) & )
wait $step || echo fallback
