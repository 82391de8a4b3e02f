reader, writer = IO.pipe
trap("TERM") { exit 1 }
puts reader.gets
