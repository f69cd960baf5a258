from datetime import date

from dates import show_date
from export import file_name

print("shown as", show_date(date(2025, 11, 2)))
print("exported as", file_name(date(2025, 11, 2)))
