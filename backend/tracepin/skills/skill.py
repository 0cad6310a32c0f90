"""What a skill file declares."""

from string import Formatter
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tracepin.domain.anchor import AnchorType
from tracepin.domain.claim import CostKind
from tracepin.domain.evidence import ColumnType

ParameterType = Literal["int", "float", "bool", "text", "ids"]


class Declared(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Parameter(Declared):
    type: ParameterType
    description: str = Field(min_length=1)
    default: bool | int | float | str | None = None
    # It may be left out, and is then NULL.
    optional: bool = False
    # For a threshold: where its default comes from.
    source: str | None = None
    # The breakdown judges its parts by this threshold, so the SQL need not use it.
    for_breakdown: bool = False


class AnchorColumns(Declared):
    """Which of a table's columns form an anchor. All but `type` and `unit` name a column."""

    type: AnchorType
    name: str | None = None
    # slices: a group of `app_sections`, or the section that owns one slice.
    group: str | None = None
    on_main: str | None = None
    felt_only: str | None = None
    # Or only a `name`, for slices that are on no thread; this says if the app chose it.
    is_app_label: str | None = None
    slice_id: str | None = None
    # Or a `section` of `app_main_totals`: the very anchor that the main thread's claim has.
    main_section: str | None = None
    # interval: all three. The other types may have them too; a row of slices with a `utid` is one.
    utid: str | None = None
    ts: str | None = None
    dur: str | None = None
    # stack: `callsite:weight` pairs, joined by commas.
    stacks: str | None = None
    # Or the same with the slices of a method trace; or the utid of a dumped thread.
    calls: str | None = None
    dumped: str | None = None
    unit: Literal["samples", "bytes", "ms", "threads"] = "samples"
    # heap_class: the fields that hold it, from the GC root on, one to a line.
    held_by: str | None = None
    count: str | None = None

    def columns(self) -> list[str]:
        return list(self.model_dump(exclude={"type", "unit"}, exclude_none=True).values())

    @model_validator(mode="after")
    def _is_enough(self) -> Self:
        enough = {
            "slices": (
                self.group or self.slice_id or self.main_section or self.name,
                "`group` or `slice_id`",
            ),
            "interval": (self.utid and self.ts and self.dur, "`utid`, `ts` and `dur`"),
            "stack": (
                self.dumped or (self.name and (self.stacks or self.calls)),
                "`name` and `stacks`",
            ),
        }
        given, wanted = enough.get(self.type, (self.name, "`name`"))
        if not given:
            raise ValueError(f"an anchor of type {self.type} needs {wanted}")
        return self


class ClaimRule(Declared):
    """How a table's rows become claims. In `kind`, `text` and `suggestion`, {column} is a cell,
    and a [part in brackets] is left out if one of its cells is empty.

    Where those are left out, they come from what the anchor's thread did. If another claim has the
    same anchor, `adds` is appended to it, and `kind` and `suggestion` replace its own. With `adds`
    and no `text`, the row is never a claim by itself. A column named `cost_kind` sets that by row.
    """

    when: str | None = None  # a column; without it, every row is a claim
    cost: str  # a column of type ms or bytes
    cost_kind: CostKind = "delay"
    kind: str | None = None
    text: str | None = None
    adds: str | None = None
    suggestion: str | None = None
    limit: int = Field(8, gt=0)

    @property
    def only_adds(self) -> bool:
        return bool(self.adds and not self.text)

    def columns(self) -> list[str]:
        template = f"{self.kind or ''}{self.text or ''}{self.adds or ''}{self.suggestion or ''}"
        fields = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
        return [self.cost, *([self.when] if self.when else []), *fields]


class Table(Declared):
    name: str
    sql: str = Field(min_length=1)
    columns: dict[str, tuple[ColumnType, str]] = Field(min_length=1)
    anchor: AnchorColumns | None = None
    claim: ClaimRule | None = None
    # Column: title. The first row's cells are the scene's headline figures.
    figures: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_its_own_columns(self) -> Self:
        rules = [rule for rule in (self.anchor, self.claim) if rule]
        used = [*self.figures, *(column for rule in rules for column in rule.columns())]
        if unknown := [name for name in used if name not in self.columns]:
            raise ValueError(f"`{unknown[0]}` is not one of the declared columns")
        if undescribed := [name for name, (_, text) in self.columns.items() if not text]:
            raise ValueError(f"the column `{undescribed[0]}` has no description")
        if not self.claim:
            return self
        if not self.anchor:
            raise ValueError("a [claim] needs an [anchor]")
        if self.columns[self.claim.cost][0] not in ("ms", "bytes"):
            raise ValueError("a claim's cost must be a column of type ms or bytes")
        if self.anchor.type not in ("slices", "interval") and not (
            self.claim.kind and self.claim.text
        ):
            raise ValueError(f"a claim about a {self.anchor.type} needs a `kind` and a `text`")
        return self


class Skill(Declared):
    id: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    title: str = Field(min_length=1)
    description: str = Field(min_length=1)
    # A skill with no scene runs only when it is asked for by name.
    scene: str | None = None
    needs: list[str] = Field(default_factory=list)
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    tables: list[Table] = Field(min_length=1)

    def table(self, name: str | None) -> Table:
        return next(table for table in self.tables if table.name == name)


class Need(Declared):
    """A kind of data; see skills/needs.toml."""

    exists: str
    what: str
    limit: str
    record: str
    stands_alone: bool = False


class Scene(Declared):
    """A kind of slowness; see skills/scenes.toml."""

    title: str
    words: list[str]
    probe: str | None = None
    in_config: list[str] = Field(default_factory=list)
    needs: list[str] = Field(default_factory=list)
