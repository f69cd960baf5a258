import sqlite3
import unittest

from orders import recent


class RecentTest(unittest.TestCase):
    def test_sorts(self):
        db = sqlite3.connect(":memory:")
        self.addCleanup(db.close)
        db.execute("CREATE TABLE orders (id, placed, total)")
        db.executemany("INSERT INTO orders VALUES (?, ?, ?)", [(n, n, 100 - n) for n in range(60)])
        self.assertEqual((recent(db)[0][0], recent(db, "largest")[0][0]), (59, 10))

    def test_refuses_an_unknown_sort(self):
        self.assertRaises(ValueError, recent, None, "id; DROP TABLE orders")
