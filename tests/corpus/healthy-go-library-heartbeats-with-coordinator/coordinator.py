import socket, time

listener = socket.create_server(("127.0.0.1", 2379))
print("127.0.0.1:2379", flush=True)
free_at = time.monotonic() + 55
member, _ = listener.accept()
while member.recv(1):
    member.send(b"y" if time.monotonic() > free_at else b"n")
