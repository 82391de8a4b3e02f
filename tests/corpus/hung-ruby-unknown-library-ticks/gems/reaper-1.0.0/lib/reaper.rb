module Reaper
  def self.start(pool)
    Thread.new do
      loop do
        sleep 0.5
        pool.reject!(&:closed?)
      end
    end
  end
end
