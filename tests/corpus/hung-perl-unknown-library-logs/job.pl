use strict;
use warnings;
use Spinner;
use Thread::Queue;

Spinner::start();
Thread::Queue->new->dequeue;
