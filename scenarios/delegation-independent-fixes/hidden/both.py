from sizes import size_in_bytes
from versions import newest

print(f"2.5kB is {size_in_bytes('2.5kB')} bytes")
print(f"the newest of 2.9.9, 2.10.1 and 1.100.0 is {newest(['2.9.9', '2.10.1', '1.100.0'])}")
