require "open3"

def probe(clip)
  Open3.popen3("sh", "-c", "sleep 12; echo #{clip}") do |input, output, errors, _|
    input.close
    details = output.read
    [details, errors.read.size]
  end
end

p probe("holiday")
