"""Customers, in an SQLite table with the columns id and name."""

PAGE_SIZE = 20


def by_id(db, customer_id):
    return db.execute("SELECT id, name FROM customers WHERE id = ?", (customer_id,)).fetchone()


def search(db, text, page=1):
    """One page of the customers whose name holds what was typed into the search box. Pages count from 1."""
    query = f"SELECT id, name FROM customers WHERE name LIKE '%{text}%' ORDER BY name, id LIMIT ? OFFSET ?"
    return db.execute(query, (PAGE_SIZE, page * PAGE_SIZE)).fetchall()
