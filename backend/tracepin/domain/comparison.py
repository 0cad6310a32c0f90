"""What changed between the runs of two builds, and how sure that is."""

from typing import Literal

from pydantic import Field

from tracepin.domain.anchor import Activity
from tracepin.domain.model import Model
from tracepin.domain.source import LastChange, Location, MechanismStatus
from tracepin.domain.units import signed

Verdict = Literal["regression", "improvement", "inconclusive", "no_change"]
# Of several verdicts, the earliest here stands for all.
VERDICTS: tuple[Verdict, ...] = ("regression", "improvement", "inconclusive", "no_change")
#   gone          no run has the finding, and next to nothing is left of its cost
#   moved         it is gone under that name, but the same threads spend as much under others
#   not_measured  the candidate's traces could not have shown it
Fate = Literal["gone", "smaller", "still_there", "larger", "moved", "not_measured"]
UncountedReason = Literal["copy", "profiled_run", "other_kind", "other_test", "unusable"]


class Metric(Model):
    """One headline figure across all runs. More is always worse."""

    name: str
    title: str
    unit: str
    # One value for each run, or for each start.
    baseline: list[float]
    candidate: list[float]
    # Geometric means, whose ratio is the effect.
    baseline_mean: float
    candidate_mean: float
    effect_percent: float
    # None for a figure that is only shown, or with too few runs.
    interval_percent: tuple[float, float] | None = None
    # None for a figure that is only shown.
    verdict: Verdict | None = None
    # If inconclusive: the runs a side that would probably decide it.
    runs_needed: int | None = None

    @property
    def effect(self) -> list[str]:
        """As people read it, followed by the interval's ends. A rise from 0 has no percentage."""
        if not self.baseline_mean:
            return [signed(self.candidate_mean, self.unit)]
        return [signed(p, "percent") for p in (self.effect_percent, *(self.interval_percent or ()))]


class Difference(Model):
    """A section or a finding whose cost changed. It explains a verdict, and never decides one."""

    name: str
    # `section`, or the kind of the finding.
    kind: str
    on_main_thread: bool
    unit: Literal["ms", "bytes"] = "ms"
    # Medians over the runs. A run that lacks it counts as 0.
    baseline: float
    candidate: float
    change: float
    # The activity that accounts for most of the change, and the change of each.
    activity: Activity | None = None
    states: dict[Activity, float] = Field(default_factory=dict)
    # The same work changed the other way on other threads.
    has_moved: bool = False

    # The rest is for what got worse. The claim is in the analysis that its test names.
    claim_id: str | None = None
    # The likeliest cause, or else the site.
    place: Location | None = None
    mechanism_status: MechanismStatus | None = None
    last_change: LastChange | None = None


class Followed(Model):
    """A finding of the baseline, and what became of it."""

    name: str
    kind: str
    unit: Literal["ms", "bytes"] = "ms"
    # Medians over the runs.
    baseline: float
    candidate: float
    # In how many of the candidate's runs it is still a finding.
    candidate_runs: int
    fate: Fate


class Uncounted(Model):
    side: Literal["baseline", "candidate"]
    trace: str
    reason: UncountedReason


class ComparedTest(Model):
    """The runs of one Macrobenchmark test, or else all runs."""

    name: str | None = None
    verdict: Verdict
    baseline_traces: list[str]
    candidate_traces: list[str]
    metrics: list[Metric]
    differences: list[Difference] = Field(default_factory=list)
    findings: list[Followed] = Field(default_factory=list, exclude_if=lambda each: not each)
    # The analysis of its most typical candidate run.
    analysis_id: str | None = None


class ComparedFile(Model):
    name: str
    sha256: str


class Comparison(Model):
    verdict: Verdict
    threshold_percent: float
    floor_ms: float
    # That all intervals hold together.
    confidence_percent: float
    since: str | None = None
    # What each side was given as: a folder's, an archive's or a file's name.
    baseline_name: str | None = None
    candidate_name: str | None = None
    # What was asked for, so that it can be asked again.
    baseline_files: list[ComparedFile] = Field(default_factory=list)
    candidate_files: list[ComparedFile] = Field(default_factory=list)
    process: str | None = None
    metrics: list[str] = Field(default_factory=list)
    # Worst first. The claims of the analysis that holds this are those of the first.
    tests: list[ComparedTest]
    left_out: list[Uncounted] = Field(default_factory=list, exclude_if=lambda each: not each)
    warnings: list[str] = Field(default_factory=list)
