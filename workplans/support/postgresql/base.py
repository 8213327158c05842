"""Django's PostgreSQL backend, with fewer and cheaper round trips for the statements that every call makes."""

import select
from functools import lru_cache
from typing import Any, Self

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper

from tidepool.protocol import limits

_KEPT_CURSORS = 32


class _PreparingCursor(psycopg.Cursor[Any]):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        # Only for this statement, or psycopg would keep the text of the ORM's last hundred, however long they are.
        self.connection.prepare_threshold = 0
        try:
            return super().execute(query, params, **options)
        finally:
            self.connection.prepare_threshold = None


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        connection = self.connection
        self._cursor_for = lru_cache(_KEPT_CURSORS)(lambda sql: _PreparingCursor(connection))
        # Set after connecting, because PgBouncer refuses startup `options`. A value given in DATABASE_URL is kept.
        with self.cursor() as cursor:
            cursor.execute(
                "SELECT set_config(name, %s, false) FROM pg_settings"
                " WHERE name = 'lock_timeout' AND source <> 'client'",
                [f"{limits.DATABASE_WAIT_SECONDS}s"],
            )

    def prepared_cursor(self, sql: str) -> CursorWrapper:
        """For running this statement, which is then parsed and planned once for the connection. Don't close it."""
        if self.queries_logged:  # Django's log can't get at the text of a prepared statement
            return self.cursor()
        self.close_if_health_check_failed()
        self.ensure_connection()
        cursor: Any = self._cursor_for(sql)
        return self.make_cursor(cursor)

    def is_usable(self) -> bool:
        """Django asks before each request, with a query. That is needed only after an error or a word from the socket.

        A server that stops says so, and one that vanishes is found out by TCP's keepalives.
        """
        if self.errors_occurred or self.connection is None or self.connection.closed:
            return super().is_usable()
        socket = select.poll()
        socket.register(self.connection.fileno(), select.POLLIN)
        return not socket.poll(0) or super().is_usable()
