# Runs the commands of a recorded session, and shows where the program answers differently.
session=$(dirname "$0")/$1.txt
sed -n 's/^\$ //p' "$session" | while read -ra words; do
    echo "\$ ${words[*]}"
    python3 -m fractals "${words[@]}" </dev/null 2>/dev/null
    echo "exit $?"
done | diff -U1 --label expected --label printed "$session" - | head -n 20
exit "${PIPESTATUS[2]}"
