require "throttle"

File.binwrite("results", Random.bytes(55 * 16_384))
puts Throttle.copy("results", "backup", 16_384).pop
