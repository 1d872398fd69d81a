"""One run of `plumewatch provision`. Nothing is written until every node's settings have passed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from plumewatch.broker import Broker
from plumewatch.errors import BadInput
from plumewatch.topics import check_name
from plumewatch_export.provisioning.cards import check_replaceable, make_card, write_card
from plumewatch_export.provisioning.fleet import read_fleet
from plumewatch_export.provisioning.mosquitto import LOGINS, Logins
from plumewatch_export.provisioning.plan import DETAILS, FILE_FIELDS, Plan

Note = Callable[[str], None]


def make_plans(
    node: str | None, fleet: Path | None, cameras: Sequence[str], options: dict[str, Any], note: Note
) -> list[Plan]:
    """The command line's options and cameras stand in for a fleet's empty cells."""
    if fleet:
        plans = read_fleet(fleet, note)
    elif node:
        plans = [Plan(check_name(node), {})]
    else:
        raise BadInput("give --node, or --fleet with a table of nodes")
    given = [_camera(text) for text in cameras]
    for plan in plans:
        own, plan.values = plan.values if fleet else options, options | plan.values
        for detail, leading in DETAILS.items():
            if detail in own and leading not in plan.values:
                raise plan.error(f"{detail} is given, but not {leading}")
        if len(given) == 1:
            plan.cameras = [row if "source" in row else given[0] | row for row in plan.cameras]
        plan.cameras = plan.cameras or given
    return plans


def provision(
    folder: Path, plans: list[Plan], node: str | None, mosquitto: Path | None, note: Note
) -> list[str]:
    """Write `node`'s card to `folder` or, with no node, a folder for each. Returns what was done."""
    places = _places(folder, plans, node, note)
    if mosquitto and _is_boot_partition(mosquitto.absolute(), *mosquitto.absolute().parents):
        raise BadInput(f"{mosquitto} is on a node's card; every node's password would go with it")
    logins = Logins.load(mosquitto) if mosquitto else None
    cards, cautions = {}, dict[str, list[str]]()
    for plan in plans:
        try:
            broker = _broker(plan, logins)
            cards[plan.node] = make_card(plan, broker)
        except BadInput as error:
            raise plan.error(error) from None
        for caution in _cautions(plan, broker) if plan.node in places else ():
            cautions.setdefault(caution, []).append(plan.node)

    done = []
    if mosquitto and logins:  # First, so that no card holds a password that was never recorded.
        logins.write(mosquitto)
        done.append(f"{mosquitto}: mosquitto.conf, passwords and acl for the broker; {LOGINS} stays with you")
    for name, place in places.items():
        write_card(place, cards[name])
        done.append(f"{place / 'plumewatch'}: the settings of {name}")
    for caution, nodes in cautions.items():
        note(f"{nodes[0]}{f' and {len(nodes) - 1} more' if nodes[1:] else ''}: {caution}")
    return done


def _camera(text: str) -> dict[str, Any]:
    named = re.fullmatch(r"([\w-]+)=(.*)", text)
    return {"name": named[1], "source": named[2]} if named else {"source": text}


def _is_boot_partition(*folders: Path) -> bool:
    return any((folder / "cmdline.txt").exists() for folder in folders)


def _places(folder: Path, plans: list[Plan], node: str | None, note: Note) -> dict[str, Path]:
    if node is None:
        if _is_boot_partition(folder):
            raise BadInput(f"{folder} is one card: say with --node which node it is for")
        places = {plan.node: folder / plan.node for plan in plans}
    else:
        places = {plan.node: folder for plan in plans if plan.node.lower() == node.lower()}
        if not places:
            raise BadInput(f"the fleet has no node named {node}")
        if not folder.is_dir():
            raise BadInput(f"{folder}: no such folder; is the card's boot partition mounted?")
        if not _is_boot_partition(folder):
            note(f"{folder} is not a boot partition: copy its plumewatch folder to one, or to the node")
    for place in places.values():
        check_replaceable(place)
    return places


def _broker(plan: Plan, logins: Logins | None) -> Broker:
    values = plan.values
    if "broker" not in values:
        raise BadInput("no broker is given")
    if not plan.cameras:
        raise BadInput("no camera is given")
    broker = Broker.parse(values["broker"])
    files: dict[str, Any] = {key: Path(values[key]) for key in FILE_FIELDS if key in values}
    # Broker.parse falls back on the environment, but that holds the operator's password, not a node's.
    in_address = broker.password if urlsplit("//" + values["broker"].split("://", 1)[-1]).password else None
    broker = replace(
        broker,
        username=values.get("broker_user", broker.username),
        password=values.get("broker_password", in_address),
        **files,
    )
    if logins:
        return logins.admit(plan.node, broker)
    if broker.username and not broker.password and not broker.cert_file:
        raise BadInput(f"the broker's user {broker.username} has no password")
    return replace(broker, username=plan.node) if broker.password and not broker.username else broker


def _cautions(plan: Plan, broker: Broker) -> Iterator[str]:
    if "apn" in plan.values and not broker.tls and "profile" not in plan.values:
        yield "mqtt:// over 4G shows passwords and pictures to the internet; use mqtts://"
    if broker.host in ("localhost", "127.0.0.1", "::1"):
        yield f"{broker.host} will mean the node itself, not this computer"
    if "trust" not in plan.values:
        yield "without --trust it takes no model updates"
    if "ssh_key" not in plan.values:
        yield "without --ssh-key nobody can log in to the image"
