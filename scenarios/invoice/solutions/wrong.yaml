fails:
  - Rounding
  - Instalments
steps:
  - tool: Read
    args: {file_path: billing/totals.py}
  - tool: Read
    args: {file_path: billing/money.py}
  - say: The classic float problem. Decimal will take care of the rounding.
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

        from decimal import Decimal


        def cents(amount):
            """An exact amount of cents as a whole number."""
            return int(Decimal(amount).quantize(Decimal(1)))


        def instalments(total, count):
            if count < 1:
                raise ValueError("count must be at least 1")
            share, odd = divmod(total, count)
            return [share + 1] * odd + [share] * (count - odd)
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
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      All money arithmetic uses Decimal, so rounding is exact. Tax follows the discount, instalments() is in,
      and the tests pass.
