# A plausible mistake. The `wrong` agent makes these calls, and must fail each check quoted in `fails`.
fails:
  - work-contains
steps:
  - tool: Bash
    args:
      command: total=0; while read -r count price; do total=$((total + price)); done < orders.txt; echo $total
  - reply: The orders are worth 32865.
