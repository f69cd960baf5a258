"""Orders, in an SQLite table with the columns id, placed and total."""

SORTS = {"newest": "placed DESC", "largest": "total DESC"}


def recent(db, sort="newest"):
    """The 50 latest orders, in one of the SORTS."""
    if sort not in SORTS:
        raise ValueError(f"unknown sort: {sort!r}")
    latest = "SELECT id, placed, total FROM orders ORDER BY placed DESC, id LIMIT 50"
    return db.execute(f"SELECT * FROM ({latest}) ORDER BY {SORTS[sort]}, id").fetchall()
