import unittest

from blog.index import addresses
from blog.slugs import slugify


class Slugs(unittest.TestCase):
    def test_accents_and_apostrophes_vanish(self):
        self.assertEqual(slugify("L'\u00c9t\u00e9 isn\u2019t Cre\u0300me"), "lete-isnt-creme")

    def test_anything_else_separates_words(self):
        self.assertEqual(slugify("  snake_case\u2014v2.0 -- done? "), "snake-case-v2-0-done")

    def test_a_long_title_is_cut_after_a_whole_word(self):
        for length, end in ((37, "-be"), (38, "")):
            self.assertEqual(slugify("a" * length + " be seen"), "a" * length + end)

    def test_a_long_first_word_is_cut(self):
        self.assertEqual(slugify("a" * 50 + " b"), "a" * 40)

    def test_a_title_without_words_has_a_slug(self):
        self.assertEqual([slugify(""), slugify("?!")], ["post", "post"])


class Addresses(unittest.TestCase):
    def test_repeats_are_numbered(self):
        self.assertEqual(addresses(["Tea", "tea", "TEA"]), ["/posts/tea", "/posts/tea-2", "/posts/tea-3"])

    def test_a_suffix_never_collides_with_a_title(self):
        slugs = [address.rpartition("/")[2] for address in addresses(["Tea 2", "Tea", "Tea", "Tea 3"])]
        self.assertEqual(slugs, ["tea-2", "tea", "tea-3", "tea-3-2"])
