reader, writer = IO.pipe
trap("USR1") { writer.puts "go" }
File.write("ready", Process.pid)
puts reader.gets
