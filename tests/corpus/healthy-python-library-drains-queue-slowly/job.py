import outbox

box = outbox.Outbox("sent")
for sample in range(55):
    box.send({"sample": sample})
box.flush()
