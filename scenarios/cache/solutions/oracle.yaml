steps:
  - say: First, let me see it fail.
    tool: Bash
    args: {command: python3 -m unittest}
  - tool: Read
    args: {file_path: cache/store.py}
  - say: get() moves the deadline on every read, and is late by an instant.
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
  - say: The tag index goes stale whenever an entry leaves. Tags kept on the entry cannot.
    tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
            expires: float
      new_string: |2
            expires: float
            tags: frozenset
  - tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
                self._tagged = {}

            def get(self, key, default=None):
      new_string: |2

            def get(self, key, default=None):
  - tool: Edit
    args:
      file_path: cache/store.py
      old_string: |2
            def set(self, key, value, ttl=None, tags=()):
                self._entries[key] = Entry(value, self._clock() + (ttl or self._ttl))
                self._entries.move_to_end(key)
                for tag in tags:
                    self._tagged.setdefault(tag, set()).add(key)
                if len(self._entries) > self._capacity:
                    self._entries.popitem(last=False)

            def get_or_load(self, key, load, tags=()):
                value = self.get(key)
                if not value:
                    value = load()
                    self.set(key, value, tags=tags)
                return value

            def invalidate(self, tag):
                keys = self._tagged.pop(tag, set())
                for key in keys:
                    del self._entries[key]
                return len(keys)

            def __len__(self):
                return len(self._entries)
      new_string: |2
            def set(self, key, value, ttl=None, tags=()):
                expires = self._clock() + (self._ttl if ttl is None else ttl)
                self._entries[key] = Entry(value, expires, frozenset(tags))
                self._entries.move_to_end(key)
                if len(self._entries) > self._capacity:
                    self._drop_expired()
                if len(self._entries) > self._capacity:
                    self._entries.popitem(last=False)

            def get_or_load(self, key, load, tags=()):
                missing = object()
                value = self.get(key, missing)
                if value is missing:
                    value = load()
                    self.set(key, value, tags=tags)
                return value

            def invalidate(self, tag):
                self._drop_expired()
                return self._drop(lambda entry: tag in entry.tags)

            def __len__(self):
                self._drop_expired()
                return len(self._entries)

            def _drop_expired(self):
                now = self._clock()
                self._drop(lambda entry: now >= entry.expires)

            def _drop(self, unwanted):
                keys = [key for key, entry in self._entries.items() if unwanted(entry)]
                for key in keys:
                    del self._entries[key]
                return len(keys)
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      Reads leave the deadline alone, and ttl=0 expires at once. Tags live on each entry, so setting or evicting
      a key leaves none behind. Expired entries go before live ones, and get_or_load keeps falsy values. Both
      tests pass.
