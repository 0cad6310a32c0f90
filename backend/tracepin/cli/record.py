"""`tracepin record`: a trace from a device, fit for what is to be found out."""

import time
from pathlib import Path

import click

from tracepin.cli.present import echo, say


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
    serial: str | None,
    print_config: bool,
    android_api: int | None,
) -> None:
    """Record a trace on a device, through adb."""
    from tracepin.app.record import NEWEST_API, Recorder

    recorder = Recorder(scene, package, duration)
    if print_config:
        echo(recorder.config(NEWEST_API if android_api is None else android_api), nl=False)
        return
    if android_api is not None:
        raise click.UsageError("--android-api goes with --print-config; a device is asked its own.")
    output = output or Path(f"{scene}-{time.strftime('%Y%m%d-%H%M%S')}.pftrace")
    recorder.record(output, serial, say)
    say(f"Recorded. Analyse it with `tracepin run {output} --source APP_DIR`.")
    echo(str(output))
