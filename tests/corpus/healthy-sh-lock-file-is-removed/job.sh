echo "waiting for the index"
while [ -e index.lock ]; do
    sleep 1
done
echo "indexed"
