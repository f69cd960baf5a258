steps:
  - say: I'll start with how the totals are worked out.
    tool: Read
    args: {file_path: billing/totals.py}
  - tool: Read
    args: {file_path: billing/money.py}
  - say: Floats throughout, and round() sends halves to the even cent. Let me see what the tests say.
    tool: Bash
    args: {command: python3 -m unittest}
  - say: Decimal's ROUND_HALF_UP goes away from zero, which suits refunds too.
    tool: Edit
    args:
      file_path: billing/money.py
      old_string: |
        """Amounts of money are whole numbers of cents."""


        def cents(amount):
            """An amount of cents as a whole number."""
            return round(amount)
      new_string: |
        """Amounts of money are whole numbers of cents."""

        from decimal import ROUND_HALF_UP, Decimal


        def cents(amount):
            """An exact amount of cents as a whole number. Halves go away from zero."""
            return int(Decimal(amount).to_integral_value(ROUND_HALF_UP))


        def instalments(total, count):
            if count < 1:
                raise ValueError("count must be at least 1")
            share, odd = divmod(abs(total), count)
            sign = -1 if total < 0 else 1
            return [sign * (share + (index < odd)) for index in range(count)]
  - tool: Edit
    args:
      file_path: billing/totals.py
      old_string: |
        from typing import NamedTuple
      new_string: |
        from decimal import Decimal
        from typing import NamedTuple
  - tool: Edit
    args:
      file_path: billing/totals.py
      old_string: |
        def line_amount(line):
            return cents(float(line.unit_price) * float(line.quantity) * 100)


        def totals(lines, discount_percent="0"):
            subtotal = sum(line_amount(line) for line in lines)
            discount = cents(subtotal * float(discount_percent) / 100)
            tax = sum(cents(line_amount(line) * float(line.tax_percent) / 100) for line in lines)
            return Totals(subtotal, discount, tax, subtotal - discount + tax)
      new_string: |
        def line_amount(line):
            return cents(Decimal(line.unit_price) * Decimal(line.quantity) * 100)


        def totals(lines, discount_percent="0"):
            by_rate = {}
            for line in lines:
                rate = Decimal(line.tax_percent)
                by_rate[rate] = by_rate.get(rate, 0) + line_amount(line)
            discount = tax = 0
            for rate, amount in by_rate.items():
                reduction = cents(amount * Decimal(discount_percent) / 100)
                discount += reduction
                tax += cents((amount - reduction) * rate / 100)
            subtotal = sum(by_rate.values())
            return Totals(subtotal, discount, tax, subtotal - discount + tax)
  - tool: Read
    args: {file_path: tests/test_totals.py}
  - say: Nothing covers the halves, so I'll add a test.
    tool: Edit
    args:
      file_path: tests/test_totals.py
      old_string: |2
            def test_tax_follows_the_discount(self):
      new_string: |2
            def test_halves_round_away_from_zero(self):
                self.assertEqual(totals([Line("Bolt", "0.125")]).total, 13)
                self.assertEqual(totals([Line("Bolt", "0.125", "-1")]).total, -13)

            def test_tax_follows_the_discount(self):
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      Totals use exact decimals and round halves away from zero. Discount and tax are rounded once for each rate,
      with tax on the discounted amount. I added instalments(), and all three tests pass.
