"""The `pathkin` command. Each subcommand has a module of its own."""

from __future__ import annotations

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from pathkin import __version__
from pathkin.cli import cluster, info, matrix, search, stream, styles, traclus

_USER_MISTAKE = 2
_INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def pathkin() -> None:
    """Find which paths are alike."""


pathkin.add_command(cluster.cluster)
pathkin.add_command(info.info)
pathkin.add_command(matrix.matrix)
pathkin.add_command(search.search)
pathkin.add_command(stream.stream)
pathkin.add_command(styles.styles)
pathkin.add_command(traclus.traclus)


def main(args: Sequence[str] | None = None) -> None:
    """Run the command. A user's mistake is one line on standard error, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As in files, whatever the locale.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            pathkin.main(args, prog_name="pathkin", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_USER_MISTAKE)
    except click.ClickException as error:
        _fail(error.format_message())
    except (ValueError, TypeError, MemoryError, OSError, ImportError) as error:
        _fail(str(error) or type(error).__name__)
    except click.Abort:
        sys.exit(_INTERRUPTED)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"pathkin: {message}", err=True)


def _fail(message: str) -> NoReturn:
    click.echo(f"pathkin: error: {' '.join(message.split())}", err=True)
    sys.exit(_USER_MISTAKE)
