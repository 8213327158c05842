import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg


@contextmanager
def scratch_database(database_url: str) -> Iterator[str]:
    """The address of a new database on that server. The one that the address names is left alone."""
    name = f"tidepool_bench_{secrets.token_hex(4)}"
    address = urlsplit(database_url)
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{address.scheme}://{address.netloc}/{name}?{address.query}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
