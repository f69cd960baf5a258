# A plausible mistake. The `wrong` agent makes these calls, and must fail each check quoted in `fails`.
fails:
  - Hello, world!
steps:
  - tool: Write
    args:
      file_path: greet.sh
      content: |
        #!/usr/bin/env bash
        echo "Hello, $1!"
  - reply: greet.sh greets the name you give it.
