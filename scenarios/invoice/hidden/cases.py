import unittest

from billing import money
from billing.printing import render
from billing.totals import Line, totals


def invoice(*lines, discount="0"):
    return tuple(totals([Line("Item", *line) for line in lines], discount))


class Unchanged(unittest.TestCase):
    def test_an_empty_invoice_is_zero(self):
        self.assertEqual(invoice(), (0, 0, 0, 0))

    def test_results_are_int_cents(self):
        self.assertEqual({type(amount) for amount in invoice(("19.99", "3", "20"), discount="5")}, {int})

    def test_an_invoice_still_prints(self):
        words = render([Line("Desk", "1200.00", "1", "20")]).split()
        self.assertEqual(words[:2] + words[-2:], ["Desk", "1,200.00", "total", "1,440.00"])


class Rounding(unittest.TestCase):
    def test_half_a_cent_on_a_line_rounds_up(self):
        self.assertEqual(invoice(("0.125", "1"))[0], 13)

    def test_a_price_that_floats_cannot_hold_is_exact(self):
        self.assertEqual(invoice(("1.005", "1"))[0], 101)

    def test_half_a_cent_on_a_refund_rounds_away_from_zero(self):
        self.assertEqual(invoice(("0.25", "-0.5"))[0], -13)

    def test_half_a_cent_of_tax_rounds_up(self):
        self.assertEqual(invoice(("0.50", "1", "5"))[2], 3)

    def test_each_line_is_rounded_before_the_sum(self):
        self.assertEqual(invoice(("0.014", "1"), ("0.014", "1"))[0], 2)


class DiscountAndTax(unittest.TestCase):
    def test_tax_is_charged_after_the_discount(self):
        self.assertEqual(
            invoice(("80.00", "1", "20"), ("20.00", "1", "5"), discount="12.5"), (10000, 1250, 1488, 10238)
        )

    def test_tax_is_rounded_once_for_each_rate(self):
        self.assertEqual(invoice(*[("0.07", "1", "20")] * 3)[2], 4)

    def test_one_rate_written_two_ways_is_one_group(self):
        self.assertEqual(invoice(("0.07", "1", "20"), ("0.07", "1", "20.0"))[2], 3)

    def test_the_discount_is_rounded_for_each_rate(self):
        self.assertEqual(invoice(("0.14", "1", "20"), ("0.14", "1", "0"), discount="10")[1], 2)

    def test_a_refund_cancels_its_sale(self):
        self.assertEqual(invoice(("9.99", "3", "19"), ("9.99", "-3", "19"), discount="7"), (0, 0, 0, 0))


class Instalments(unittest.TestCase):
    def test_the_odd_cents_come_first(self):
        self.assertEqual(money.instalments(1001, 3), [334, 334, 333])

    def test_a_refund_mirrors_a_payment(self):
        self.assertEqual(money.instalments(-1000, 3), [-334, -333, -333])

    def test_there_may_be_fewer_cents_than_instalments(self):
        self.assertEqual(money.instalments(2, 4), [1, 1, 0, 0])

    def test_a_count_below_one_is_refused(self):
        for count in (0, -2):
            self.assertRaises(ValueError, money.instalments, 100, count)
