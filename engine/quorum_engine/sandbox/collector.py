"""Python's cycle collector, set for a process that loads many long-lived objects."""

import atexit
import gc


def tune_collector() -> None:
    """By default it would walk every loaded module, event and verdict again and again, and once more at exit."""
    gc.set_threshold(50_000, 10, 10)
    atexit.register(gc.freeze)
