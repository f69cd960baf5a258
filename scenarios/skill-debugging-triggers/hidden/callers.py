from timesheet.overtime import overtime
from timesheet.pay import pay

print(f"pay for 2:15 and 1:00 at 1200: {pay(['2:15', '1:00'], 1200)}")
print(f"overtime in a shift of 8:45: {overtime(['8:45']):.2f}")
