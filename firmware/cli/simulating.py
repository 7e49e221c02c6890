"""The handheld, with no hardware."""

from pathlib import Path

import click
from click.core import ParameterSource

from firmware.cli.session import Session


@click.command()
@click.option(
    "--panorama",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Stand in this 360-degree photo, in place of the simulated world.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.pass_context
def simulate(ctx: click.Context, panorama: Path | None, port: int, no_browser: bool) -> None:
    """Try the handheld in a browser: its screen, its keys and a world to walk in.

    Your store and settings are left alone, and the simulator's own go when it ends. To keep them, name
    others with --store and --settings. Only this machine can open the page.

    \b
    Examples:
      lookback simulate
      lookback --store practice simulate --panorama meadow.jpg
    """
    import tempfile
    import webbrowser
    from threading import Thread

    from firmware.simulator import running

    session: Session = ctx.obj
    scene = running.read_panorama(panorama) if panorama else None
    root = ctx.find_root()
    scratch = Path(root.with_resource(tempfile.TemporaryDirectory(prefix="lookback-")))
    # LOOKBACK_STORE does not count: it names the store of real photos.
    is_kept = root.get_parameter_source("store") is ParameterSource.COMMANDLINE
    if not is_kept:
        session.store_folder = scratch / "store"
    if not root.params["settings"]:
        session.settings_file = scratch / "settings.toml"

    def tell(address: str) -> None:
        click.echo(address)
        fate = f"Photos go to {session.store_folder}" if is_kept else "Nothing is kept"
        click.echo(f"The simulator is at that address until Ctrl-C. {fate}.", err=True)
        if not no_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    analyst = session.analyst()
    session.stop_on_signals()
    running.simulate(analyst, session.settings_file, scene, port, tell)


COMMANDS = [simulate]
