"""The application, imported only once a command runs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracepin.app.context import App


def open_app() -> "App":
    from tracepin.app.context import App

    return App()
