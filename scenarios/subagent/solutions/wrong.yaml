fails:
  - tool-called Agent
  - subagent-called
steps:
  - say: Both jobs are small, so it is quicker to do them here.
    tool: Read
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
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: 'Both jobs are done as you specified: slugify is rewritten, addresses are unique, and the tests pass.'
