# shellcheck shell=bash
# What the tests of `top` share: a real terminal, with no process of the machine's in sight.
. "$(dirname "${BASH_SOURCE[0]}")/../cli/cli.sh"
need tmux
need_ptrace
private_pids

pane() {
    LANG=C.UTF-8 tmux -u -S "$SCRATCH/tmux" -f /dev/null "$@"
}

# open_terminal [SHELL]...: 120 columns by 40, at the prompt of bash or of that shell.
# shellcheck disable=SC2120 # most tests take bash
open_terminal() {
    (($#)) || set -- bash --norc
    pane new-session -d -x 120 -y 40 env PS1='prompt> ' HISTFILE= LC_ALL=C.UTF-8 "$@"
    await shows '^prompt>'
}

type_line() {
    pane send-keys -l -- "$*"
    pane send-keys Enter
}

# shows REGEX: leaves the screen in the file `screen`.
shows() {
    pane capture-pane -p >screen
    LC_ALL=C.UTF-8 grep -Eq -- "$1" screen
}

lacks() {
    ! shows "$1"
}

# A failure is told with what the screen had.
trap '[[ ! -e .failure || ! -e screen ]] || cat screen >>.failure' EXIT

# choose REGEX: moves the cursor from the top to the first line that matches.
choose() {
    pane send-keys Home
    await is_chosen_else_down "$1"
}

chosen_line() {
    pane capture-pane -pe | grep -En $'\e\\[(0;)?7m'
}

is_chosen_else_down() {
    chosen_line >chosen || return
    grep -Eq -- "$1" chosen && return
    pane send-keys Down
    await has_moved
    return 1
}

has_moved() {
    [[ $(chosen_line | cut -d: -f1) != "$(cut -d: -f1 chosen)" ]]
}
