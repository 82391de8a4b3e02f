module Batch
  def self.watch(status_command)
    finished = Queue.new
    Thread.new do
      16.times { sleep 0.5 } until system(status_command)
      finished << true
    end
    finished
  end
end
