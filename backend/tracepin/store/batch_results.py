"""What batches found in each trace, so that the next one resumes. It is a cache, with no source."""

from tracepin.store.database import Store


class BatchResults:
    """A `recipe` is a digest of all that a result depends on, besides its trace."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, recipe: str) -> dict[str, str]:
        """By the trace's hash."""
        rows = self._store.read("SELECT sha256, result FROM batch_traces WHERE recipe = ?", recipe)
        return dict(map(tuple, rows))

    def save(self, sha256: str, recipe: str, result: str) -> None:
        with self._store.write() as db:
            db.execute("REPLACE INTO batch_traces VALUES (?, ?, ?)", (sha256, recipe, result))

    def trim(self, max_bytes: int) -> int:
        """Removes the oldest past `max_bytes`, and returns their size."""
        with self._store.write() as db:
            sizes = db.execute(
                "SELECT rowid, length(CAST(result AS BLOB)) FROM batch_traces ORDER BY rowid DESC"
            ).fetchall()
            kept_bytes = total_bytes = 0
            for rowid, size_bytes in sizes:
                total_bytes += size_bytes
                if total_bytes > max_bytes:
                    db.execute("DELETE FROM batch_traces WHERE rowid = ?", (rowid,))
                else:
                    kept_bytes = total_bytes
        return total_bytes - kept_bytes
