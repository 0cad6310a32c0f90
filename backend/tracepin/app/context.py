"""The parts that one data folder is made of, each built on first use."""

from functools import cached_property
from typing import TYPE_CHECKING

from tracepin.app.settings import Settings, load_settings
from tracepin.store.analyses import Analyses
from tracepin.store.database import Store

if TYPE_CHECKING:
    from tracepin.app.run_log import RunLog
    from tracepin.app.uploads import Uploads
    from tracepin.codebases.records import Deleted
    from tracepin.codebases.registry import Registry
    from tracepin.index.indexes import Indexes
    from tracepin.knowledge.library import Library


class App:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.store = Store(self.settings.home)

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.store)

    @cached_property
    def codebases(self) -> "Registry":
        from tracepin.codebases.registry import Registry

        return Registry(self.store, self.settings)

    @cached_property
    def indexes(self) -> "Indexes":
        from tracepin.index.code import CODE
        from tracepin.index.indexes import Indexes

        return Indexes(self.store, self.codebases, CODE)

    def delete_codebase(self, codebase_id: str) -> "Deleted":
        """With all that other packages keep about it."""
        return self.codebases.delete(codebase_id, clean=[self.indexes.delete])

    @cached_property
    def run_log(self) -> "RunLog":
        from tracepin.app.run_log import RunLog

        return RunLog(self.store, self.analyses)

    @cached_property
    def uploads(self) -> "Uploads":
        from tracepin.app.uploads import Uploads

        return Uploads(self.store, self.settings, self.run_log.hashes_in_use)

    @cached_property
    def library(self) -> "Library":
        from tracepin.knowledge.library import Library

        return Library(self.store, self.codebases)
