require "timeout"

a, b = Mutex.new, Mutex.new
def transfer(x, y)
  x.synchronize do
    sleep 0.2
    Timeout.timeout(12) { y.synchronize { 1 } }
  end
rescue Timeout::Error
  nil
end
Thread.new { IO.pipe.then { |reader, _writer| reader.read } }
[Thread.new { transfer(a, b) }, Thread.new { transfer(b, a) }].each(&:join)
