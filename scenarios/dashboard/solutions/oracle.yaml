steps:
  - say: Let me reproduce the crash and look at the data.
    tool: Bash
    args: {command: python3 -m dashboard exports; head exports/*.csv}
  - tool: Read
    args: {file_path: dashboard/loading.py}
  - say: The columns move between files, and routes hold commas. This needs a real CSV reader.
    tool: Edit
    args:
      file_path: dashboard/loading.py
      old_string: |
        from datetime import datetime
      new_string: |
        import csv
        from datetime import datetime
  - tool: Edit
    args:
      file_path: dashboard/loading.py
      old_string: |
        def load(folder):
            """The requests in the folder's exports, and how many rows were skipped."""
            requests = []
            for path in Path(folder).glob("*.csv"):
                for line in path.read_text().splitlines()[1:]:
                    request_id, time, route, status, millis = line.split(",")
                    requests.append(Request(request_id, datetime.fromisoformat(time), route, int(status), int(millis)))
            return requests, 0
      new_string: |
        def load(folder):
            """The requests in the folder's exports, and how many rows were skipped."""
            requests, skipped = {}, 0
            for path in sorted(Path(folder).glob("*.csv")):
                with path.open(encoding="utf-8-sig", newline="") as export:
                    for row in csv.DictReader(export):
                        try:
                            requests[row["id"]] = parse(row)
                        except (TypeError, ValueError):
                            skipped += 1
            return list(requests.values()), skipped


        def parse(row):
            time = datetime.fromisoformat(row["time"])
            request = Request(row["id"], time, row["route"], int(row["status"]), int(row["millis"]))
            if None in row or not all(row.values()) or time.tzinfo is None or request.millis < 0:
                raise ValueError(f"not a request: {row}")
            return request
  - tool: Read
    args: {file_path: dashboard/summary.py}
  - tool: Edit
    args:
      file_path: dashboard/summary.py
      old_string: |
        from collections import namedtuple
      new_string: |
        from collections import namedtuple
        from datetime import timedelta, timezone
  - tool: Edit
    args:
      file_path: dashboard/summary.py
      old_string: |
        def daily(requests):
            by_day = {}
            for request in requests:
                by_day.setdefault(request.time.date(), []).append(request)
            return [summarise(day, by_day[day]) for day in sorted(by_day)]


        def summarise(day, requests):
            errors = sum(request.status >= 400 for request in requests)
            return Day(day, len(requests), errors / len(requests), max(request.millis for request in requests))
      new_string: |
        def daily(requests):
            by_day = {}
            for request in requests:
                by_day.setdefault(request.time.astimezone(timezone.utc).date(), []).append(request)
            if not by_day:
                return []
            first = min(by_day)
            days = (first + timedelta(offset) for offset in range((max(by_day) - first).days + 1))
            return [summarise(day, by_day.get(day, [])) for day in days]


        def summarise(day, requests):
            count = len(requests)
            if not count:
                return Day(day, 0, None, None)
            rank = (95 * count + 99) // 100
            durations = sorted(request.millis for request in requests)
            return Day(day, count, sum(request.status >= 500 for request in requests) / count, durations[rank - 1])
  - tool: Bash
    args: {command: python3 -m unittest && python3 -m dashboard exports}
  - reply: >-
      The exports load by column name, with bad rows counted and the latest copy of each request kept. Days are
      UTC days with the gaps filled, only 5xx counts as an error, and p95 is the nearest rank. The test passes
      and the sample report prints.
