"""The figures of docs/reliability.md that are not tests. Linux only.

python tests/node/measure.py footprint SOURCE [CAMERAS]  # start-up time, memory and CPU of `plumewatch run`
python tests/node/measure.py growth  # memory of the node's own loop over a million frames
python tests/node/measure.py data  # idle traffic; run it where nothing else uses loopback
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.mosquitto import Mosquitto, tls_mosquitto, wait_until
from support.scripted import World, running, settings_for


def megabytes(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith(field))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def footprint(folder, source, cameras="1"):
    walls, cpus, config = [], [], folder / "node.toml"
    config.write_text(
        "".join(f"[[cameras]]\nname = '{n}'\nsource = '{source}'\n" for n in range(int(cameras)))
    )
    with Mosquitto(folder) as broker:
        for run in range(5):
            time.sleep(run * 0.4)  # The last run ended at a key frame: spread the starts between two.
            heard, began = broker.listen(f"plumewatch/{run}/#"), time.monotonic()
            options = ["--config", config, "--broker", broker.url, "--node", str(run)]
            command = [sys.executable, "-m", "plumewatch", "run", *options, "--state-dir", folder / str(run)]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as node:
                heard.wait("plumewatch/+/0/fault")
                walls.append(time.monotonic() - began)
                cpus.append(cpu_seconds(node.pid))
                if run == 4:
                    time.sleep(5)
                    before = cpu_seconds(node.pid)
                    time.sleep(60)
                    cost = (cpu_seconds(node.pid) - before) * 60 / int(cameras)
                    print(f"{cost:.0f} CPU seconds per camera-hour")
                    print(f"{megabytes(node.pid, 'VmHWM'):.0f} MB resident at most")
                    print(f"{megabytes(node.pid, 'RssFile'):.0f} MB of it shared library pages")
                    print(f"{len(heard.payloads('plumewatch/+/+/event'))} events")
                node.terminate()
        # A starved node decodes only key frames, and would look cheap.
        heard.wait("plumewatch/+/availability", b"offline")
        health = heard.json("plumewatch/+/status")[-1]["cameras"]
        print("frames a second, which should be 2:", *(camera["fps"] for camera in health.values()))
    print(f"first verdict: {statistics.median(walls):.2f} s, {statistics.median(cpus):.2f} s of CPU")


def growth(folder):
    world = World(pause=0)
    with Mosquitto(folder) as broker, running(settings_for(broker.url, folder / "state"), world):
        for frames in (10_000, 1_000_000):
            wait_until(lambda frames=frames: world.t * 2 > frames, timeout=3600)
            print(f"after {frames:,} frames: {megabytes('self', 'VmRSS'):.1f} MB")


def data(folder, seconds=1200):
    def sent():
        lines = Path("/proc/net/dev").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.strip().startswith("lo:"))

    cameras = [{"name": f"camera-{index}"} for index in range(4)]
    with tls_mosquitto(folder) as url:
        before = sent()
        with running(settings_for(url, folder / "state", cameras), *(World(pause=0.5) for _ in cameras)):
            time.sleep(30)
            connected = sent()
            time.sleep(seconds)
            print(f"connecting: {(connected - before) / 1e3:.0f} KB")
            print(f"idle: {(sent() - connected) * 86400 / seconds / 1e6:.2f} MB a day")


with tempfile.TemporaryDirectory() as scratch:
    {"footprint": footprint, "growth": growth, "data": data}[sys.argv[1]](Path(scratch), *sys.argv[2:])
