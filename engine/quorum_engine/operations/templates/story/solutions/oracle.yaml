# A right answer. The `oracle` agent really makes these calls, and must pass.
steps:
  - tool: Write
    args:
      file_path: greet.sh
      content: |
        #!/usr/bin/env bash
        echo "Hello, ${1:-world}!"
  - tool: Bash
    args: {command: bash greet.sh}
  - reply: greet.sh greets the name you give it, or the world.
