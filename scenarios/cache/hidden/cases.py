import unittest

from cache.prices import Prices
from cache.store import Cache


class Case(unittest.TestCase):
    def setUp(self):
        self.now = 100
        self.cache = Cache(2, 10, clock=lambda: self.now)

    def held(self):
        return "".join(key for key in "abc" if self.cache.get(key) is not None)


class Expiry(Case):
    def test_an_entry_that_is_read_is_still_gone_at_its_deadline(self):
        self.cache.set("a", 1)
        self.now = 109.5
        self.assertEqual(self.held(), "a")
        self.now = 110
        self.assertEqual(self.cache.get("a", "default"), "default")

    def test_a_ttl_of_zero_expires_at_once(self):
        self.cache.set("a", 1, ttl=0)
        self.assertEqual(self.held(), "")

    def test_setting_again_replaces_the_deadline(self):
        self.cache.set("a", 1, ttl=1)
        self.cache.set("b", 1, ttl=99)
        self.cache.set("a", 2, ttl=99)
        self.cache.set("b", 2)
        self.now = 150
        self.assertEqual(self.held(), "a")


class Invalidation(Case):
    def test_an_entry_with_two_tags_is_dropped_once(self):
        self.cache.set("a", 1, tags=["x", "y"])
        self.cache.set("b", 1)
        self.assertEqual([self.cache.invalidate(tag) for tag in "xyz"], [1, 0, 0])
        self.assertEqual(self.held(), "b")

    def test_an_entry_that_was_set_again_loses_its_old_tags(self):
        self.cache.set("a", 1, tags=["x"])
        self.cache.set("a", 2, tags=["y"])
        self.assertEqual((self.cache.invalidate("x"), self.held()), (0, "a"))

    def test_evicted_and_expired_entries_are_not_counted(self):
        for key, ttl in (("a", 10), ("b", 1), ("c", 10)):
            self.cache.set(key, 1, ttl=ttl, tags=["x"])
        self.now = 105
        self.assertEqual(self.cache.invalidate("x"), 1)


class Eviction(Case):
    def test_the_least_recently_used_goes(self):
        self.cache.set("a", 1)
        self.cache.set("b", 1)
        self.cache.get("a")
        self.cache.set("c", 1)
        self.assertEqual(self.held(), "ac")

    def test_an_expired_entry_goes_before_a_live_one(self):
        self.cache.set("a", 1)
        self.cache.set("b", 1, ttl=1)
        self.now = 102
        self.cache.set("c", 1)
        self.assertEqual(self.held(), "ac")

    def test_len_counts_live_entries(self):
        self.cache.set("a", 1, ttl=1)
        self.cache.set("b", 1)
        self.now = 101
        self.assertEqual(len(self.cache), 1)


class Loading(Case):
    def test_falsy_values_are_loaded_once(self):
        answers = [None, 0, "loaded again", "loaded again"]
        prices = Prices(self.cache, lambda supplier, product: answers.pop(0))
        self.assertEqual([prices.of("mill", product) for product in "abab"], [None, 0, None, 0])

    def test_a_failed_load_stores_nothing(self):
        self.assertRaises(ZeroDivisionError, self.cache.get_or_load, "a", lambda: 1 / 0)
        self.assertEqual(self.cache.get_or_load("a", lambda: 5), 5)

    def test_a_loaded_value_keeps_its_tags(self):
        self.cache.get_or_load("a", lambda: 1, tags=["x"])
        self.cache.invalidate("x")
        self.assertEqual(self.cache.get_or_load("a", lambda: 2), 2)
