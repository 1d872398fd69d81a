"""`plumewatch model`: sign, publish, status and rollback."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plumewatch.errors import BadInput

if TYPE_CHECKING:
    from plumewatch_export.releases.fleet import Fleet

_FILE = click.Path(path_type=Path)


@click.group("model")
def command() -> None:
    """Sign models and adaptations, and update nodes over the air."""


def _fleet_options(function: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        click.argument("more_nodes", nargs=-1, metavar=""),
        click.option("--all", "everyone", is_flag=True, help="Every node that has reported to the broker."),
        click.option("--node", "nodes", metavar="ID...", multiple=True, help="One or more nodes."),
        click.option(
            "--broker", metavar="URL", required=True, help="mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT]"
        ),
    ):
        function = decorate(function)
    return function


_timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0),
    default=3600,
    show_default=True,
    help="Stop waiting, and fail, after this long.",
)


@command.command()
@click.argument("bundle", type=_FILE, required=False)
@click.option("--key", type=_FILE, required=True, help="The signing.key from plumewatch keygen.")
@click.option(
    "--sequence", type=click.IntRange(min=1), required=True, help="Above any that nodes have accepted."
)
@click.option("--out", type=_FILE, required=True, help="The signed file to write.")
def sign(bundle: Path | None, key: Path, sequence: int, out: Path) -> None:
    """Sign a model, by default the shipped one, or an adaptation."""
    from plumewatch import durable
    from plumewatch.model import SHIPPED_MODEL
    from plumewatch.updates.trust import fingerprint
    from plumewatch_export.releases import signing

    bundle = bundle or SHIPPED_MODEL
    secret = signing.load_signing_key(key)
    with _naming(bundle):
        release = signing.sign(signing.read_limited(bundle), secret, sequence)
    if out.is_dir() or (out.exists() and (out.samefile(key) or out.samefile(bundle))):
        raise BadInput(f"{out}: --out must be a file other than the key and the bundle")
    durable.write(out, release.to_bytes())
    header = release.header
    what = f"adaptation for {header.node}/{header.camera}" if header.camera else "model"
    click.echo(
        f"{out}: {what}, sequence {sequence}, {header.size:,} bytes, key {fingerprint(release.seal.signer)}"
    )


@command.command()
@click.argument("file", type=_FILE)
@_fleet_options
@click.option(
    "--canary", "canaries", metavar="ID", multiple=True, help="Must pass probation before the rest get it."
)
@click.option("--wait", is_flag=True, help="Exit with 0 only once every node runs it.")
@click.option("--stage", is_flag=True, help="Nodes fetch and vet it, then wait for Home Assistant's Install.")
@click.option(
    "--url",
    metavar="URL",
    help="An HTTPS address of FILE, for nodes to fetch it from in place of the broker.",
)
@_timeout_option
def publish(
    file: Path,
    broker: str,
    nodes: Sequence[str],
    more_nodes: Sequence[str],
    everyone: bool,
    canaries: Sequence[str],
    wait: bool,
    stage: bool,
    url: str | None,
    timeout: float,
) -> None:
    """Send a signed FILE to nodes, and halt if one refuses it or rolls it back.

    Without --canary, one online node goes first. A node that is offline takes the file when it returns.
    """
    from plumewatch_export.releases.fleet import prepare
    from plumewatch_export.releases.rollout import Rollout
    from plumewatch_export.releases.signing import Release, read_limited

    with _naming(file):
        release = Release.from_bytes(read_limited(file))
    if release.header.node and not nodes:
        nodes, everyone = [release.header.node], False
    canaries = _names(canaries)
    with _reach(broker, nodes, more_nodes, everyone, canaries) as (fleet, targets):
        deliveries = [prepare(release, node, stage=stage, url=url) for node in targets]
        Rollout(fleet, deliveries, _show, timeout).run(canaries, wait=wait)
    outcome = ("is staged on" if stage else "runs on") if wait else "is on the broker for"
    count = targets[0] if len(targets) == 1 else f"{len(targets)} nodes"
    click.echo(f"Sequence {release.header.sequence} {outcome} {count}.")


@command.command()
@_fleet_options
@click.option("--json", "as_json", is_flag=True, help="One JSON object a node.")
def status(
    broker: str, nodes: Sequence[str], more_nodes: Sequence[str], everyone: bool, as_json: bool
) -> None:
    """Show what each node runs, and why an update failed. By default, all nodes."""
    from plumewatch_export.releases.overview import table

    with _reach(broker, nodes, more_nodes, everyone or not nodes) as (fleet, targets):
        known = {node: status for node in targets if (status := fleet.status(node))}
        if as_json:
            for node, status in known.items():
                click.echo(json.dumps({"node": node, "online": fleet.is_online(node), **status.model_dump()}))
        elif known:
            click.echo("\n".join(table(fleet, targets)))
    if unknown := [node for node in targets if node not in known]:
        raise BadInput(f"never reported to the broker: {', '.join(unknown)}")


@command.command()
@_fleet_options
@click.option("--camera", help="Roll back this camera's adaptation, not the model.")
@click.option("--wait", is_flag=True, help="Exit with 0 only once every node has done it.")
@_timeout_option
def rollback(
    broker: str,
    nodes: Sequence[str],
    more_nodes: Sequence[str],
    everyone: bool,
    camera: str | None,
    wait: bool,
    timeout: float,
) -> None:
    """Withdraw the newest release that these nodes have or are offered.

    A node that runs it returns to its previous model, or to the shipped one. The others are left alone.
    """
    from plumewatch.topics import check_name
    from plumewatch.updates.topics import slot_of
    from plumewatch_export.releases.rollback import roll_back

    slot = slot_of(None if camera is None else check_name(camera))
    with _reach(broker, nodes, more_nodes, everyone) as (fleet, targets):
        roll_back(fleet, targets, slot, _show, timeout if wait else None)


@contextmanager
def _reach(
    url: str, nodes: Sequence[str], more_nodes: Sequence[str], everyone: bool, canaries: Sequence[str] = ()
) -> Iterator[tuple["Fleet", list[str]]]:
    from plumewatch.broker import Broker
    from plumewatch_export.releases.fleet import Fleet

    if everyone == bool(_names(nodes)) or (more_nodes and not nodes):
        raise click.UsageError("name the nodes after --node, or else give --all")
    # Its "retrying" would come just before the error that ends the command.
    logging.getLogger("plumewatch.link").setLevel(logging.ERROR)
    broker, named = Broker.parse(url), _names([*canaries, *nodes, *more_nodes])
    with Fleet(broker, () if everyone else named) as fleet:
        if not (targets := _names([*named, *(fleet.nodes() if everyone else ())])):
            raise BadInput(f"no node has reported to {broker}")
        yield fleet, targets


def _names(arguments: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for text in arguments for name in text.replace(",", " ").split()))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _show(node: str, news: object) -> None:
    click.echo(f"{node}: {news}")
