"""A whole benchmark, as a table and as JSON."""

import dataclasses
import json
import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from plumewatch.bench.peer import Peer
from plumewatch.bench.stages import STAGES
from plumewatch.bench.timing import Timing, time_workload
from plumewatch.bench.workloads import HEIGHT, WIDTH, Workload
from plumewatch.model import Model


@dataclass(frozen=True)
class Report:
    model: str
    machine: str
    cases: dict[str, Timing]

    @classmethod
    def measure(cls, workloads: Iterable[Workload], model: Model, peer_files: Sequence[Path]) -> "Report":
        peers = {str(path): Peer(path) for path in peer_files}
        model.self_test()  # Also its warm-up.
        machine = (
            f"{platform.machine()}, Python {platform.python_version()}, NumPy {np.__version__}, "
            f"OpenCV {cv2.__version__}, onnxruntime {onnxruntime.__version__}"
        )
        return cls(
            model.version, machine, {work.name: time_workload(work, model, peers) for work in workloads}
        )

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    def to_text(self) -> str:
        cases = list(self.cases.values())
        rows = {
            "": list(self.cases),
            "Frames": [str(case.cost.frames) for case in cases],
            "Mean": [f"{case.cost.mean_ms:.2f}" for case in cases],
            **{f"  {stage}": [f"{case.stages[stage].mean_ms:.2f}" for case in cases] for stage in STAGES},
            "99th percentile": [f"{case.cost.p99_ms:.2f}" for case in cases],
        }
        lines = list(rows.items())
        for name in cases[0].peers:
            peers = [case.peers[name] for case in cases]
            lines += [
                (f"{Path(name).name}: mean", [f"{peer.cost.mean_ms:.2f}" for peer in peers]),
                ("  99th percentile", [f"{peer.cost.p99_ms:.2f}" for peer in peers]),
                ("  ratio of means", [f"{peer.ratio:.1f}x" if peer.ratio else "-" for peer in peers]),
            ]
        width = max(len(label) for label, _ in lines)
        return "\n".join(
            [
                f"Model {self.model} on {self.machine}",
                f"CPU milliseconds for a {WIDTH}x{HEIGHT} frame, on one thread\n",
                *(label.ljust(width) + "".join(cell.rjust(14) for cell in cells) for label, cells in lines),
            ]
        )
