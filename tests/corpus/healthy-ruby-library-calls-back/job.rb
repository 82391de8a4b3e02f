require "ticker"

def wait_out(seconds)
  done = Queue.new
  deadline = Time.now + seconds
  Ticker::Schedule.new.tap { |s| s.every(:check) { done << true if Time.now > deadline } }.start
  done.pop
end
wait_out(55)
