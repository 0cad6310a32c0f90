"""The parts that one data folder is made of, each built on first use."""

from functools import cached_property

from tracepin.app.settings import Settings, load_settings
from tracepin.store.analyses import Analyses
from tracepin.store.database import Store


class App:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.store = Store(self.settings.home)

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.store)
