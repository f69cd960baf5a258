fails:
  - Days
  - Figures
  - Report
steps:
  - tool: Read
    args: {file_path: dashboard/loading.py}
  - tool: Edit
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
        from datetime import timedelta
  - say: The grouping by day is right already; it only lacks the quiet days.
    tool: Edit
    args:
      file_path: dashboard/summary.py
      old_string: |2
            return [summarise(day, by_day[day]) for day in sorted(by_day)]
      new_string: |2
            span = (max(by_day) - min(by_day)).days + 1 if by_day else 0
            days = [min(by_day) + timedelta(offset) for offset in range(span)]
            return [summarise(day, by_day[day]) if day in by_day else Day(day, 0, None, None) for day in days]
  - tool: Edit
    args:
      file_path: dashboard/summary.py
      old_string: |2
            errors = sum(request.status >= 400 for request in requests)
            return Day(day, len(requests), errors / len(requests), max(request.millis for request in requests))
      new_string: |2
            errors = sum(request.status >= 500 for request in requests)
            durations = sorted(request.millis for request in requests)
            return Day(day, len(requests), errors / len(requests), durations[int(0.95 * len(durations))])
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: The loader handles the real exports, and the daily figures match your definitions. The test passes.
