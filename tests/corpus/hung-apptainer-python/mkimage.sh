#!/bin/sh
# Makes image.sif from this machine's own python3, so that no registry is needed.
set -e
mkdir -p root/usr/bin root/usr/lib root/app root/etc root/tmp root/proc root/sys root/dev root/var/tmp
for program in /usr/bin/python3 /usr/bin/dash /usr/bin/sleep; do
    cp -L "$program" root/usr/bin/
    ldd "$program" | grep -o '/[^ ]*' | xargs -I{} cp -L --parents {} root/
done
cp -r "$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')" root/usr/lib/
ln -s dash root/usr/bin/sh
ln -s usr/bin root/bin
touch root/etc/passwd root/etc/group
cp job.py root/app/
apptainer -q build image.sif root
