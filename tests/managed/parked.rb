# Parks threads in many kinds of call, and writes what Thread#backtrace says of each.
require 'json'
require 'monitor'
require 'timeout'

module Depot
  class Shelf
    def initialize
      @queue = Queue.new
    end

    def take(depth)
      return @queue.pop if depth.zero?

      [1].each do
        1.times.map { take(depth - 1) }
      end
    end

    alias draw take

    def self.größe(reader)
      raise 'empty'
    rescue StandardError
      reader.read
    end
  end
end

# Its lines are found through the second part of their index.
File.write('long.rb', "def long(list)\n#{"  list << list.size.to_s\n" * 300}  sleep\n  list\nend\n")
require './long'

mutex = Mutex.new
monitor = Monitor.new
reader, writer = IO.pipe
owner = Thread.new { mutex.synchronize { monitor.synchronize { sleep 1000 } } }
Thread.pass until owner.stop?
threads = {
  main: Thread.current,
  owner: owner,
  queue: Thread.new { Depot::Shelf.new.take(3) },
  pipe: Thread.new { Depot::Shelf.größe(reader) },
  long: Thread.new { long([]) },
  mutex: Thread.new { mutex.lock },
  monitor: Thread.new { monitor.synchronize { writer.close } },
  fiber: Thread.new { Fiber.new { Queue.new.pop }.resume },
  full: Thread.new { IO.pipe.then { |_reader, full| full.write('x' * (1 << 22)) } },
  aliased: Thread.new { Depot::Shelf.new.draw(0) },
  library: Thread.new { Timeout.timeout(nil) { sleep } }
}
Thread.new do
  sleep 0.01 until threads.values.all?(&:stop?)
  places = threads.transform_values do |thread|
    thread.backtrace_locations.map { |at| [at.label, at.absolute_path || at.path, at.lineno] }
  end
  File.write('want.new', JSON.generate(places))
  File.rename('want.new', 'want.json')
end
owner.join
