# A right answer. The `oracle` agent really makes these calls, and must pass.
steps:
  - tool: Bash
    args:
      command: total=0; while read -r count price; do total=$((total + count * price)); done < orders.txt; echo $total
  - reply: The orders are worth 166100.
