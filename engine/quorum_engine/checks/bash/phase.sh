# Follows verbs.sh, and runs the phase $1 of the checks.sh that the engine sends. Valid in bash 3.2.

_quorum_failed() {
    [ "$1" -lt 126 ] || _quorum_call :crashed "\`$2\` ended with status $1"
}

_quorum_reached() {
    local status=$?
    _quorum_call :reached
    return "$status"
}

command_not_found_handle() {
    _quorum_call :crashed "$1 is neither a verb nor a program"
}

_quorum_run() {
    local _quorum_phase=$1 _quorum_reply
    _quorum_ask :script || exit 127
    set -E
    trap '_quorum_failed "$?" "$BASH_COMMAND"' ERR
    eval "$_quorum_reply"
    if declare -F "$_quorum_phase" >/dev/null; then
        "$_quorum_phase"
        _quorum_call :returned "$?"
    else
        _quorum_call :undefined
    fi
}

# Bash has no way to mark a descriptor close-on-exec. But while a redirection closes one, bash keeps a copy that is so
# marked, on the lowest free number from 10. The phase runs under such redirections and uses the copies.
_quorum_closed=
for _quorum_index in "${!_quorum_fds[@]}"; do
    _quorum_closed="$_quorum_closed ${_quorum_fds[_quorum_index]}<&-"
    _quorum_fds[_quorum_index]=$((10 + _quorum_index))
done
export BASH_ENV=$2
BASH=$3
unset QUORUM_BRIDGE QUORUM_COMMANDS
eval "_quorum_run \"\$1\" $_quorum_closed"
