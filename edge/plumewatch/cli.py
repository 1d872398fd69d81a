"""The `plumewatch` command."""

from importlib.metadata import distribution
from typing import Any

import click

from plumewatch.errors import PlumewatchError


class _Commands(click.Group):
    """Loads only the command that is asked for, and reports expected failures in one line."""

    _entries = distribution("plumewatch").entry_points.select(group="plumewatch.commands")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._entries.names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._entries[cmd_name].load() if cmd_name in self._entries.names else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PlumewatchError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="plumewatch")
def main() -> None:
    """Watch cameras for smoke and flame. An early-warning aid, not a certified fire alarm."""
