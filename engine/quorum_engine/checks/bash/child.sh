# The BASH_ENV of a phase's children. Bash runs a script that has no #! line in a copy of itself, without an exec, so
# the bridge's close-on-exec descriptors would still be open there.
if [ -S /dev/fd/10 ]; then
    exec 10<&- 11<&- 12<&- 13<&- 14<&- 15<&- 16<&- 17<&- 18<&- 19<&-
fi
