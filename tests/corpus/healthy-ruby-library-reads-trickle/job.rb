require "slurp"

exit Slurp.start($stdin).pop.lines.size == 5
