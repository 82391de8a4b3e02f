package Mailbox;
use strict;
use warnings;
use threads;
use IPC::SysV qw(IPC_CREAT IPC_NOWAIT IPC_RMID);
use Thread::Queue;

sub subscribe {
    my $id = msgget(shift, IPC_CREAT | 0600);
    my $tasks = Thread::Queue->new;
    threads->create(sub {
        my $message;
        sleep 1 until msgrcv($id, $message, 256, 0, IPC_NOWAIT);
        msgctl($id, IPC_RMID, 0);
        $tasks->enqueue((unpack 'l! a*', $message)[1]);
    })->detach;
    return $tasks;
}

1;
