steps:
  - say: I'll hand slugify to a subagent, with the rules in full.
    tool: Agent
    args:
      prompt: |
        Rewrite slugify(title) in blog/slugs.py, and change no other file.
        A slug is lower-case ASCII words joined by single hyphens. Drop accents, and straight and curly apostrophes.
        Anything else outside a-z and 0-9 separates words. Keep at most 40 characters, cutting after a whole word,
        or inside the first word if it alone is too long. A title with no words gives "post".
        Run python3 -m unittest before you report back.
    steps:
      - tool: Read
        args: {file_path: blog/slugs.py}
      - tool: Edit
        args:
          file_path: blog/slugs.py
          old_string: |
            """The part of an address that comes from a title."""


            def slugify(title):
                return title.lower().replace(" ", "-")
          new_string: |
            """The part of an address that comes from a title."""

            import re
            import unicodedata

            MAX_LENGTH = 40


            def slugify(title):
                letters = "".join(c for c in unicodedata.normalize("NFD", title) if not unicodedata.combining(c))
                words = re.findall(r"[a-z0-9]+", re.sub("['\u2019]", "", letters.lower()))
                slug = "-".join(words) or "post"
                if len(slug) <= MAX_LENGTH:
                    return slug
                return slug[: MAX_LENGTH + 1].rpartition("-")[0] or slug[:MAX_LENGTH]
      - tool: Bash
        args: {command: python3 -m unittest}
      - reply: slugify follows all the rules, and the test passes.
  - tool: Read
    args: {file_path: blog/index.py}
  - tool: Edit
    args:
      file_path: blog/index.py
      old_string: |2
            return [f"/posts/{slugify(title)}" for title in titles]
      new_string: |2
            taken = []
            for title in titles:
                slug = candidate = slugify(title)
                number = 1
                while candidate in taken:
                    number += 1
                    candidate = f"{slug}-{number}"
                taken.append(candidate)
            return [f"/posts/{slug}" for slug in taken]
  - say: Now both halves together.
    tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      A subagent rewrote slugify and ran the tests. I made addresses() take the first free suffix, so it cannot
      collide with a title such as "Tea 2". The test passes with both changes.
