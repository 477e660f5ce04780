"""The `sigtorch` command. Each verb imports what it needs, so that --help is instant."""

import io
import logging
import sys
import traceback
import warnings

import typer

from sigtorch import __version__
from sigtorch.cli import checking, keeping, research, reviewing
from sigtorch.console import Warnings, errors, printable
from sigtorch.errors import SigtorchError
from sigtorch.parallel import use_one_thread_each

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (*checking.COMMANDS, *keeping.COMMANDS, *reviewing.COMMANDS, *research.COMMANDS):
    app.command(no_args_is_help=command is not research.train)(command)


@app.callback(invoke_without_command=True)
def about(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Verify and recognise handwritten signatures.

    The exit status is 0 if every signature is accepted, 1 if one is not, and 2 if an input
    could not be judged.
    """
    if version:
        print(__version__)


def main() -> None:
    use_one_thread_each()
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a redirected one lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] == ["train"]:  # Hydra parses these arguments
        del sys.argv[1]
        return research.train()
    logger = logging.getLogger("sigtorch")
    logger.addHandler(Warnings())
    logger.setLevel(logging.INFO)
    warnings.filterwarnings("ignore", module="PIL")  # a damaged file gets a status instead
    try:
        return app()
    except (SigtorchError, OSError) as error:
        errors.print(printable(error))
    except Exception:  # Python's own status for a crash is 1, which here means "not accepted"
        traceback.print_exc()
    sys.exit(2)
