"""`tracepin record`: a trace from a device, fit for what is to be found out."""

import shlex
import time
from pathlib import Path

import click

from tracepin.cli.present import echo, say
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import Cancelled
from tracepin.domain.units import counted


@click.command()
@click.option(
    "--scene", required=True, help="startup, frames, anr, threads, io, memory, cpu or power."
)
@click.option("--package", required=True, help="The app, such as com.example.shop.")
@click.option(
    "--duration", type=click.IntRange(1, 86_400), help="Seconds. Default: what suits the scene."
)
@click.option(
    "--output", type=click.Path(path_type=Path), help="Default: SCENE-DATE-TIME.pftrace, here."
)
@click.option(
    "--repeat",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Record N times into a folder for `compare`, without the profilers that slow the app.",
)
@click.option("--serial", help="The device, if `adb devices` lists several.")
@click.option("--print-config", is_flag=True, help="Only print the config; needs no device.")
@click.option(
    "--android-api", type=int, help="The API level for --print-config. Default: the newest."
)
def record(
    scene: str,
    package: str,
    duration: int | None,
    output: Path | None,
    repeat: int | None,
    serial: str | None,
    print_config: bool,
    android_api: int | None,
) -> None:
    """Record a trace on a device, through adb."""
    from tracepin.app.record.plan import NEWEST_API, Plan

    plan = Plan(scene, package, duration, to_compare=bool(repeat))
    if print_config:
        echo(plan.config(NEWEST_API if android_api is None else android_api), nl=False)
        return
    if android_api is not None:
        raise click.UsageError("--android-api goes with --print-config; a device is asked its own.")

    from tracepin.app.record.recorder import Recorder
    from tracepin.app.record.shortfalls import shortfalls

    settings, recorder = open_app().settings, Recorder(plan, serial, say)
    name = f"{scene}-{time.strftime('%Y%m%d-%H%M%S')}"
    output = output or Path(name if repeat else f"{name}.pftrace")
    typed = shlex.quote(str(output))
    if not repeat:
        recorder.record(output)
        first, then = output, f"Recorded. Analyse it with `tracepin run {typed} --source APP_DIR`."
    elif files := recorder.repeat(output, repeat):
        first = files[0]
        then = (
            f"Recorded {counted(len(files), 'run')}. Record the other build likewise, then run "
            f"`tracepin compare --baseline {typed} --candidate OTHER`."
        )
    else:
        raise Cancelled("The first run was cut short, so nothing was kept.")
    echo(str(output))
    for shortfall in shortfalls(settings, first, plan, recorder.api):
        say(shortfall)
    say(then)
