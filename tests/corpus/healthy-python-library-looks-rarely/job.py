import archive

restore = archive.Restore("restored")
restore.start()
restore.done.wait()
