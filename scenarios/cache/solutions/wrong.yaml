fails:
  - Invalidation
  - Eviction
steps:
  - tool: Read
    args: {file_path: cache/store.py}
  - say: 'There it is: get() pushes the deadline back.'
    tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
            def get(self, key, default=None):
                entry = self._entries.get(key)
                if entry is None or self._clock() > entry.expires:
                    return default
                entry.expires = self._clock() + self._ttl
                self._entries.move_to_end(key)
                return entry.value
      new_string: |2
            def get(self, key, default=None):
                entry = self._entries.get(key)
                if entry is None or self._clock() >= entry.expires:
                    return default
                self._entries.move_to_end(key)
                return entry.value
  - tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
                self._entries[key] = Entry(value, self._clock() + (ttl or self._ttl))
      new_string: |2
                self._entries[key] = Entry(value, self._clock() + (self._ttl if ttl is None else ttl))
  - tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
            def get_or_load(self, key, load, tags=()):
                value = self.get(key)
                if not value:
                    value = load()
                    self.set(key, value, tags=tags)
                return value
      new_string: |2
            def get_or_load(self, key, load, tags=()):
                missing = object()
                value = self.get(key, missing)
                if value is missing:
                    value = load()
                    self.set(key, value, tags=tags)
                return value
  - say: And invalidate() must not raise.
    tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
                    del self._entries[key]
      new_string: |2
                    self._entries.pop(key, None)
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      Fixed. Entries expire on time, falsy values are cached and invalidate() is safe. Eviction was already correct.
      All tests pass.
