import ports

ports.when_listening(5432).wait()
