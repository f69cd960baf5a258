steps:
  - say: I'll look at the parser and at how its result is used.
    tool: Read
    args: {file_path: pick/options.py}
  - tool: Read
    args: {file_path: pick/__main__.py}
  - say: getopt's GNU mode knows all of these forms, and leaves the error messages to us.
    tool: Edit
    args:
      file_path: pick/options.py
      old_string: |
        """The command line."""
      new_string: |
        """The command line."""

        import getopt
  - tool: Edit
    args:
      file_path: pick/options.py
      old_string: |2
            invert = False


        def parse(words):
            options = Options()
            while words and words[0] in ("-i", "-v"):
                flag, *words = words
                options.ignore_case |= flag == "-i"
                options.invert |= flag == "-v"
            if not words:
                raise UsageError("missing TEXT")
            options.text, *options.files = words
            return options
      new_string: |2
            invert = False
            limit = None


        def parse(words):
            try:
                flags, arguments = getopt.gnu_getopt(words, "ivn:", ["ignore-case", "invert", "limit="])
            except getopt.GetoptError as error:
                raise UsageError(error.msg) from None
            options = Options()
            for flag, value in flags:
                if flag in ("-i", "--ignore-case"):
                    options.ignore_case = True
                elif flag in ("-v", "--invert"):
                    options.invert = True
                elif value.isdecimal():
                    options.limit = int(value)
                else:
                    raise UsageError(f"{flag} needs a whole number, not {value!r}")
            if not arguments:
                raise UsageError("missing TEXT")
            options.text, *options.files = arguments
            return options
  - tool: Edit
    args:
      file_path: pick/__main__.py
      old_string: |
        import sys
      new_string: |
        import sys
        from itertools import islice
  - tool: Edit
    args:
      file_path: pick/__main__.py
      old_string: |2
                found = list(matching(options))
      new_string: |2
                found = list(islice(matching(options), options.limit))
  - tool: Read
    args: {file_path: README.md}
  - tool: Edit
    args:
      file_path: README.md
      old_string: |
        `python3 -m pick [-i] [-v] TEXT [FILE...]` prints the lines that contain TEXT.
      new_string: |
        `python3 -m pick [-i] [-v] [-n N] [--] TEXT [FILE...]` prints the lines that contain TEXT, at most N of them.
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      pick takes short, long, joined and clustered flags anywhere on the line, honours -- and -, and has --limit.
      Mistakes give one line and exit 2. I updated the README, and both tests pass.
