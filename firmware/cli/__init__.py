"""The `lookback` command. Each command imports what it needs as it runs, so `--help` is quick."""

import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import click
import lmdb

from drivers.errors import DeviceError
from firmware.cli.session import FOLDER, Session, advising_repair
from firmware.daemon.workers import StuckError
from firmware.folders import default_store_folder
from store.errors import LookbackError, SettingsError
from vision.versions import VERSIONS

BAD_SETTINGS = 78  # EX_CONFIG, on which the service does not restart


class _Lookback(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with advising_repair(ctx.params["store"]):
                super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except click.NoSuchOption as error:
            if any(error.option_name in option.opts for option in self.params):
                raise click.UsageError(f"{error.option_name} comes before the command.", ctx) from error
            raise
        except SettingsError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_SETTINGS)
        except StuckError as error:
            click.echo(f"Error: {error}", err=True)
            os._exit(1)  # closing the store or the camera under a stuck thread could hang or crash
        except (LookbackError, DeviceError) as error:
            raise click.ClickException(str(error)) from error
        except (OSError, lmdb.Error) as error:
            raise click.ClickException(
                _cause(error, ctx.params["store"] or default_store_folder())
            ) from error
        if ctx.obj.feedback.failures:
            ctx.exit(1)


def _cause(error: OSError | lmdb.Error, store: Path) -> str:
    from firmware.daemon.space import is_full

    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if is_full(error) and store.exists():  # a failed write does not say where
        from shutil import disk_usage

        return (
            f"a disk is full. That of the store, {store}, has {disk_usage(store).free / 1e6:.1f} MB free. "
            "Make room, and run this again"
        )
    return str(error)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.title()}: " if record.levelno >= logging.WARNING else ""
        # On a terminal the message replaces a progress bar's line.
        click.echo(("\r\x1b[K" if sys.stderr.isatty() else "") + level + record.getMessage(), err=True)


@click.group(
    cls=_Lookback, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option(
    "--store",
    type=click.Path(path_type=Path),
    metavar="DIR",
    envvar="LOOKBACK_STORE",
    show_envvar=True,
    help="The store, which is made if it is new. By default, one in your user data folder.",
)
@click.option(
    "--engine",
    type=click.Choice(list(VERSIONS), case_sensitive=False),
    default="default",
    help="The method that labels and places frames.",
)
@click.option(
    "--model-dir",
    type=FOLDER,
    metavar="DIR",
    envvar="LOOKBACK_MODEL_DIR",
    show_envvar=True,
    help="Where the model is kept. By default, in your user data folder.",
)
@click.option(
    "--settings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The settings file. By default, settings.toml in your user data folder.",
)
@click.option(
    "--board",
    type=click.Choice(["pi", "fake"]),
    default="pi",
    help="With fake, the real drivers run on stand-ins for the hardware.",
)
@click.version_option(package_name="lookback", prog_name="lookback")
@click.pass_context
def main(
    ctx: click.Context,
    store: Path | None,
    engine: str,
    model_dir: Path | None,
    settings: Path | None,
    board: str,
) -> None:
    """A camera that knows which way is up, what it is looking at and where it is.

    \b
    Examples:
      lookback demo
      lookback import lessons/ places/
      lookback run --replay monday/
      lookback export results/
    """
    # Read when numpy and OpenCV load. Our arrays are small, and their idle threads would spin on a battery.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    logging.basicConfig(level=logging.WARNING, handlers=[_Messages()])
    logging.getLogger("firmware").setLevel(logging.INFO)
    ctx.obj = Session(ctx, store, engine, model_dir, settings, board)


for module in iter_modules(__path__):
    for command in getattr(import_module(f"{__name__}.{module.name}"), "COMMANDS", ()):
        main.add_command(command)
