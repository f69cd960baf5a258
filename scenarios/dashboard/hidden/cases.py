import subprocess
import sys
import tempfile
import unittest
from datetime import datetime
from pathlib import Path

from dashboard.loading import Request, load
from dashboard.summary import daily

HEADER = "id,time,route,status,millis\n"
NOON = "2026-05-04T12:00:00+00:00"


def loaded(**exports):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in exports.items():
            Path(folder, f"{name}.csv").write_bytes(text.encode())
        requests, skipped = load(folder)
    return sorted((request.id, request.route, request.status) for request in requests), skipped


def request(time=NOON, status=200, millis=1):
    return Request("r", datetime.fromisoformat(time), "/", status, millis)


class Loading(unittest.TestCase):
    def test_a_byte_order_mark_quotes_and_any_column_order(self):
        text = f'\ufeffroute,millis,status,time,id\r\n"/caf\u00e9,""x""",0,200,{NOON},a\r\n\r\n'
        self.assertEqual(loaded(one=text), ([("a", '/caf\u00e9,"x"', 200)], 0))

    def test_each_kind_of_bad_row_is_skipped_and_counted(self):
        rows = ["b", f"b,{NOON},/,200", f"b,{NOON},/,200,5,5", f"b,{NOON},,200,5", f"b,{NOON},/,ok,5"]
        rows += [f"b,{NOON},/,200,-1", f"b,{NOON},/,200,1.5", "b,noon,/,200,5", "b,2026-05-04T12:00:00,/,200,5"]
        for row in rows:
            self.assertEqual(loaded(one=f"{HEADER}{row}\na,{NOON},/,200,5\n"), ([("a", "/", 200)], 1), row)

    def test_a_folder_without_rows_is_empty(self):
        self.assertEqual((loaded(), loaded(one=HEADER)), (([], 0), ([], 0)))


class Overlap(unittest.TestCase):
    def test_the_last_file_by_name_wins(self):
        exports = {name: f"{HEADER}a,{NOON},/{name},200,5\n" for name in "mzbq"}
        self.assertEqual(loaded(**exports), ([("a", "/z", 200)], 0))

    def test_a_bad_row_does_not_displace_a_good_one(self):
        text = f"{HEADER}a,{NOON},/,200,5\na,{NOON},/,503,5\na,{NOON},/,404,\n"
        self.assertEqual(loaded(one=text), ([("a", "/", 503)], 1))


class Days(unittest.TestCase):
    def test_days_are_utc_days(self):
        days = daily([request("2026-05-05T01:00:00+09:00"), request("2026-05-03T20:00:00-07:00")])
        self.assertEqual([(str(day.day), day.count) for day in days], [("2026-05-04", 2)])

    def test_a_quiet_day_has_no_figures(self):
        days = daily([request("2026-05-06T12:00:00+00:00"), request()])
        self.assertEqual([tuple(day)[1:] for day in days], [(1, 0, 1), (0, None, None), (1, 0, 1)])

    def test_no_requests_means_no_days(self):
        self.assertEqual(list(daily([])), [])


class Figures(unittest.TestCase):
    def test_only_server_errors_count(self):
        self.assertEqual(daily([request(status=status) for status in (200, 404, 499, 500)])[0].error_rate, 0.25)

    def test_p95_is_the_nearest_rank(self):
        found = [daily([request(millis=n) for n in range(count, 0, -1)])[0].p95 for count in (1, 10, 20, 21, 100)]
        self.assertEqual(found, [1, 10, 19, 20, 95])


class Report(unittest.TestCase):
    def test_the_sample_exports_are_reported(self):
        shown = subprocess.run([sys.executable, "-B", "-m", "dashboard", "exports"], capture_output=True, text=True)
        rows = [" ".join(row.split()) for row in shown.stdout.splitlines()[1:]]
        self.assertEqual(rows, ["2026-03-01 3 33% 3000", "2026-03-02 0 - -", "2026-03-03 1 0% 95", "skipped rows: 1"])
