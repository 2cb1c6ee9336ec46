"""Write the SQLite samples in this folder. Each is `shop.sqlite` after the statements that stand with its name."""

import shutil
import sqlite3
from pathlib import Path

HERE = Path(__file__).parent
SHOP = """
    PRAGMA page_size = 512;
    CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE tags (name TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE pictures (data BLOB);
    CREATE INDEX users_by_name ON users (name);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
        INSERT INTO users SELECT i, 'u' || i FROM n;
    INSERT INTO tags SELECT name FROM users LIMIT 100;
    INSERT INTO pictures VALUES (zeroblob(9000));
"""
# With these, the schema needs several pages.
MORE_TABLES = "".join(f"CREATE TABLE empty_table_{n} (a_rather_long_column_name TEXT);" for n in range(6))
SAMPLES = {
    "flushed": "DELETE FROM users",
    "untagged": "DROP TABLE tags",
    "trimmed": "DELETE FROM users WHERE id > 200; DELETE FROM pictures; VACUUM",
    "reseeded": "UPDATE users SET name = 'fake' || id; DELETE FROM tags; INSERT INTO tags SELECT name FROM users",
    "tried": "INSERT INTO empty_table_0 SELECT 'try' || id FROM users LIMIT 50",
    "migrated": "ALTER TABLE users RENAME TO people",
}


def make(name: str, statements: str) -> sqlite3.Connection:
    file = HERE / f"{name}.sqlite"
    file.unlink(missing_ok=True)
    database = sqlite3.connect(file, isolation_level=None)
    database.executescript(SHOP + MORE_TABLES + statements)
    return database


def main() -> None:
    for name, statements in {"shop": "", **SAMPLES}.items():
        make(name, statements).close()
    # The log of a program that has the database open.
    database = make("open", "PRAGMA journal_mode = WAL")
    for name, statement in {"added": "INSERT INTO users VALUES (301, 'new')", "flushed": "DELETE FROM users"}.items():
        database.execute(statement)
        shutil.copy(HERE / "open.sqlite-wal", HERE / f"{name}.wal")
    database.close()
    make("open", "PRAGMA journal_mode = WAL").close()


if __name__ == "__main__":
    main()
