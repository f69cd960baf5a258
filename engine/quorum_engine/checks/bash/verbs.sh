# Defines the commands that the engine answers. Valid in bash 3.2.
#
# QUORUM_BRIDGE lists descriptors: the two ends of a queue of tickets, then one socket for each ticket. A caller holds
# a ticket while it uses that socket, so callers in concurrent subshells never read each other's replies.

_quorum_ask() {
    local ticket
    IFS= builtin read -r -n 1 -u "${_quorum_fds[0]}" ticket &&
        builtin printf '%s\0' "$#" "$PWD" "$@" >&"${_quorum_fds[ticket]}" &&
        IFS= builtin read -r -d '' -u "${_quorum_fds[ticket]}" _quorum_reply &&
        builtin printf %s "$ticket" >&"${_quorum_fds[1]}"
}

_quorum_call() {
    local _quorum_reply
    _quorum_ask "$@" || return 127
    return "$_quorum_reply"
}

_quorum_fds=($QUORUM_BRIDGE)
for _quorum_name in $QUORUM_COMMANDS; do
    eval "$_quorum_name() { _quorum_call $_quorum_name \"\$@\"; }"
done
