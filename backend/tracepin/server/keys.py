"""The key that the API asks for, and the code that hands it to a browser."""

import secrets
import time

from tracepin.app.context import App

CODE_LASTS_S = 300


def key_of(app: App) -> str:
    """TRACEPIN_API_KEY; or else the data folder's own, which is made on first use."""
    if app.settings.api_key:
        return app.settings.api_key.get_secret_value()
    file = app.settings.home / "api-key"
    # The database's lock, so that two commands that start together end up with one key.
    with app.store.write():
        file.touch(0o600)
        file.chmod(0o600)
        if not file.read_bytes().strip():
            file.write_text(secrets.token_urlsafe(32), encoding="ascii")
        return file.read_text(encoding="latin-1").strip()


def matches(given: str, secret: str) -> bool:
    """`given` is from a header, whose bytes arrive as Latin-1."""
    return secrets.compare_digest(given.encode("latin-1"), secret.encode())


class SignInCode:
    """It stands in for the key in an address, which terminals and browsers remember."""

    def __init__(self) -> None:
        self.text = secrets.token_urlsafe(16)
        self._ends_at = time.time() + CODE_LASTS_S
        self._is_used = False

    def redeem(self, given: str) -> bool:
        """True once. A wrong guess does not use it up."""
        # Not the monotonic clock, which stands still while a laptop sleeps.
        if self._is_used or time.time() > self._ends_at or not matches(given, self.text):
            return False
        self._is_used = True
        return True
