# Runs each `$ ARGUMENTS` line of NAME.txt, and stops at the first whose answer is not the recorded one.
session=$(dirname "$0")/$1.txt
commands=$(sed -n 's/^\$ //p' "$session") || exit
while read -ra words; do
    expected=$(awk -v line="\$ ${words[*]}" '/^\$ /{ within = $0 == line; next } within' "$session")
    printed=$(python3 -m fractals "${words[@]}" </dev/null 2>/dev/null; echo "exit $?")
    if [ "$printed" != "$expected" ]; then
        echo "\`fractals ${words[*]}\` does not answer as the spec says (< expected, > printed)"
        diff <(echo "$expected") <(echo "$printed") | cut -c 1-40 | head -n 8
        exit 1
    fi
done <<<"$commands"
