"""pytest -m heavy -s tests/updates"""

import io
import random
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import pytest
from support.mosquitto import Mosquitto, wait_until
from support.updating import KEY, BrokerNode, variant

from plumewatch.updates import vetting
from plumewatch_export.releases.fleet import Fleet, prepare
from plumewatch_export.releases.rollout import Rollout
from plumewatch_export.releases.signing import seal_unchecked

NAMES = [f"node-{number:03}" for number in range(200)]
LATE = NAMES[-20:]
DROP_CHANCE = 0.01


def repacked(bundle):
    """The same model in bytes that share no piece with the shipped one."""
    with (
        zipfile.ZipFile(io.BytesIO(bundle)) as source,
        zipfile.ZipFile(packed := io.BytesIO(), "w") as target,
    ):
        for name in source.namelist():
            target.writestr(
                zipfile.ZipInfo(name, (2000, 1, 1, 0, 0, 0)), source.read(name), zipfile.ZIP_DEFLATED, 1
            )
    return packed.getvalue()


class SharedExaminer:
    """The real examination, but once for each bundle: 200 of them would only measure this machine."""

    def __init__(self):
        self.lock, self.passed = threading.Lock(), set()

    def __call__(self, files, stopping):
        with self.lock:
            if files[-1].name not in self.passed:
                vetting.vet(files, stopping)
                self.passed.add(files[-1].name)


def traffic(meter):
    """Bytes that the broker has sent and received, read after its next count."""
    topics = ["$SYS/broker/bytes/sent", "$SYS/broker/bytes/received"]
    seen = len(meter.payloads(topics[0]))
    wait_until(lambda: len(meter.payloads(topics[0])) > seen + 1)
    return [int(meter.payloads(topic)[-1]) for topic in topics]


@pytest.mark.heavy
@pytest.mark.timeout(1800)
def test_two_hundred_nodes_with_drop_outs_all_take_two_releases(tmp_path):
    examiner, drops, nodes = SharedExaminer(), count(), {}

    def start(name):
        chance = random.Random(name)

        def breaks(message):
            return "/piece/" in message.topic and chance.random() < DROP_CHANCE and next(drops) >= 0

        nodes[name] = stack.enter_context(
            BrokerNode(tmp_path / name, server.broker, name, breaks, vet=examiner)
        )

    with Mosquitto(tmp_path / "broker", "sys_interval 1") as server, ExitStack() as stack:
        meter = server.listen("$SYS/broker/bytes/#")
        for name in NAMES[: -len(LATE)]:
            start(name)
        for sequence, title in enumerate(["every piece new", "only the manifest new"], start=1):
            signed = seal_unchecked(repacked(variant(title)), KEY, sequence)
            with Fleet(server.broker) as fleet, ThreadPoolExecutor() as pool:
                before, began, cpu = traffic(meter), time.monotonic(), time.process_time()
                rollout = Rollout(fleet, [prepare(signed, name) for name in NAMES], timeout=400)
                running = pool.submit(rollout.run, wait=True)
                wait_until(lambda: running.done() or fleet.offered(NAMES[-1], "base"), timeout=400)  # noqa: B023
                for name in set(LATE) - nodes.keys():
                    start(name)
                running.result()
                seconds, cpu = time.monotonic() - began, time.process_time() - cpu
                sent, received = (now - then for now, then in zip(traffic(meter), before, strict=True))
            assert {node.watch().model.version for node in nodes.values()} == {title}
            fetched = [sum(map(len, node.pieces)) for node in nodes.values()]
            size = len(signed.to_bytes())
            assert max(fetched) < (1.5 if sequence == 1 else 0.2) * size
            print(
                f"\n{title}: file {size:,} B in {len(signed.pieces)} pieces; "
                f"{seconds:.0f} s, {cpu:.0f} s of CPU; {next(drops)} drop-outs; "
                f"pieces a node {sum(fetched) // len(nodes):,} B (most {max(fetched):,}); "
                f"broker sent {sent:,} B and received {received:,} B"
            )
            drops = count()
            for node in nodes.values():
                node.pieces.clear()
