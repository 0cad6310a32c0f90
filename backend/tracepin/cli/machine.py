"""Looking after this machine's installation: `doctor` and `engine`."""

import click

from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import Failed


@click.command()
@format_option
def doctor(output_format: str) -> int:
    """Check that everything works on this machine."""
    from tracepin.app.doctor import diagnose

    found = diagnose(open_app())
    lines = (f"{'ok  ' if each.ok else 'FAIL'}  {each.part}: {each.detail}" for each in found)
    present(output_format, {"checks": found}, "\n".join(lines))
    return 0 if all(each.ok for each in found) else Failed.exit_status


@click.group()
def engine() -> None:
    """Install or remove Perfetto's native trace processor. The embedded one needs neither."""


@engine.command()
@format_option
def install(output_format: str) -> None:
    """Download the native build, and use it from now on."""
    from tracepin.app.settings import load_settings
    from tracepin.engine import native

    path = native.install(load_settings().home / "engine")
    present(output_format, {"path": str(path)}, f"Installed {path}.")


@engine.command()
@format_option
def remove(output_format: str) -> None:
    """Go back to the embedded build."""
    from tracepin.app.settings import load_settings
    from tracepin.engine import native

    if path := native.installed(load_settings().home / "engine"):
        path.unlink()
    present(output_format, {"removed": bool(path)}, "Removed." if path else "None is installed.")
