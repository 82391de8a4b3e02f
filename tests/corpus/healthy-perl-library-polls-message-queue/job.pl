use strict;
use warnings;
use Mailbox;

print Mailbox::subscribe(4100)->dequeue, "\n";
