a, b = Mutex.new, Mutex.new
def transfer(x, y)
  x.synchronize do
    sleep 0.2
    y.synchronize { 1 }
  end
end
Thread.new { IO.pipe.then { |reader, _writer| reader.read } }
[Thread.new { transfer(a, b) }, Thread.new { transfer(b, a) }].each(&:join)
