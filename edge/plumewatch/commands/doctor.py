"""`plumewatch doctor`."""

from typing import Any

import click

from plumewatch.commands.run import settings_options

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command("doctor")
@settings_options
def command(**options: Any) -> None:
    """Check cameras, broker, permissions, model, clock and disk, and say how to fix each.

    Give it the options that you give `run`. It exits with 1 if the node could not do its job.
    """
    from plumewatch.doctor import examine

    verdicts = []
    for finding in examine(options):
        verdicts.append(finding.verdict)
        verdict = click.style(f"{finding.verdict:4}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.subject}: {finding.text}")
        if finding.fix:
            click.echo(f"      Fix: {finding.fix}")
    click.echo(f"\n{verdicts.count('FAIL')} failed, {verdicts.count('warn')} to look at.")
    raise SystemExit(1 if "FAIL" in verdicts else 0)
