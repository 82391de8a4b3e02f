module Throttle
  def self.copy(from, to, rate)
    copied = Queue.new
    Thread.new do
      File.open(from) do |input|
        File.open(to, "w") { |output| sleep 1 while IO.copy_stream(input, output, rate) > 0 }
      end
      copied << File.size(to)
    end
    copied
  end
end
