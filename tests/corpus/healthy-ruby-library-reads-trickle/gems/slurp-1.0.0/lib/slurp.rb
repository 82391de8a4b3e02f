module Slurp
  def self.start(input)
    result = Queue.new
    Thread.new do
      text = +""
      while (part = input.read_nonblock(4096, exception: false))
        part == :wait_readable ? sleep(0.25) : text << part
      end
      result << text
    end
    result
  end
end
