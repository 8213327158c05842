"""The data folder, and the secret key that is generated in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

DATABASE_NAME = "tidepool.sqlite3"


def data_folder() -> Path:
    """Where the server keeps its files. The folder may not exist yet."""
    named = os.environ.get("TIDEPOOL_DATA")
    return Path(named).expanduser().resolve() if named else user_data_path("tidepool", appauthor=False)


def private_data_folder() -> Path:
    folder = data_folder()
    folder.mkdir(parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linked into place whole, so that processes which start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
