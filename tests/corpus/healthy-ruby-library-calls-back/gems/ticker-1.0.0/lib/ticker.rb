module Ticker
  class Schedule
    def initialize; @jobs = {}; @lock = Mutex.new; end
    def every(name, &block) = @jobs[name] = { block: block }
    def start = Thread.new { loop { sleep 0.5; @jobs.each_value { |job| job[:block].call } } }
  end
end
