require "reaper"

Reaper.start([])
Queue.new.pop
