"""The whole of training, in order."""

import copy
import hashlib
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from joblib import cpu_count
from tqdm import tqdm

from plumewatch import durable
from plumewatch.detection.network import Network
from plumewatch_export.datasets import Data
from plumewatch_export.training.candidates import propose
from plumewatch_export.training.export import check_agreement, pack, real_views
from plumewatch_export.training.fitting import CYCLE, Fitting
from plumewatch_export.training.quantising import quantise
from plumewatch_export.training.rounds import Rounds
from plumewatch_export.training.samples.corpus import Corpus
from plumewatch_export.training.samples.episodes import Episodes
from plumewatch_export.training.second_stages import fit_stages

_SCOUT_SHARE = 0.2
"""For this share of the first cycle, a quarter of the groups is kept back. The network at that point, the
scout, later shows the verifier what mistakes look like on scenes that it has never seen."""
_CANDIDATE_SHARE = 0.015
_NORMALISING_ROUNDS = 8


def train(data: Data, corpus: Corpus, out: Path, total: int, seed: int) -> None:
    """Write a bundle to `out`, going on from the checkpoint beside it if there is one of the same run."""
    checkpoint, scout_file = (out.with_name(out.name + suffix) for suffix in (".checkpoint", ".scout"))
    everything = Rounds(Episodes(corpus), seed)
    seen, unseen = corpus.only(lambda group: not _kept_back(group)), corpus.only(_kept_back)
    if not (seen.backdrops and unseen.backdrops):
        seen = unseen = corpus
    fitting = Fitting(total, seed, checkpoint, f"{_fingerprint(data)} {total} {seed}")
    ranges = everything[total].views

    def integer_graph() -> bytes:
        return quantise(copy.deepcopy(fitting.network).cpu().eval(), ranges)

    first_cycle = min(total, CYCLE)
    scout_at = max(round(first_cycle * _SCOUT_SHARE), 1)
    if fitting.done <= scout_at:
        fitting.run(Rounds(Episodes(seen), seed), scout_at)
        durable.write(scout_file, integer_graph())
    fitting.run(everything, total)
    fitting.average_cycles(everything[total + number] for number in range(_NORMALISING_ROUNDS))

    graph = integer_graph()
    network = Network(graph)
    agreement = check_agreement(fitting.network.cpu().eval(), network, list(real_views(corpus)))

    numbers = range(total, total + max(round(first_cycle * _CANDIDATE_SHARE), 1))
    workers = max(cpu_count() - 1, 1)
    found = propose(tqdm(everything.stream(numbers, workers), "Candidates", len(numbers)), network, network)
    strangers = tqdm(Rounds(Episodes(unseen), seed).stream(numbers, workers), "Out of fold", len(numbers))
    for head, more in propose(strangers, Network(scout_file.read_bytes()), network).items():
        found[head] += more

    provenance = {
        "rounds": total,
        "seed": seed,
        "photos": Counter(still.dataset for still in data.stills),
        "clips": len(data.clips),
        "scenes": sorted({clip.scene for clip in data.clips}),
        "int8_against_float": agreement,
    }
    durable.write(out, pack(graph, fit_stages(found, seed), provenance))
    checkpoint.unlink()
    scout_file.unlink()


def _kept_back(group: str) -> bool:
    return zlib.crc32(group.encode()) % 4 == 0


def _fingerprint(data: Data) -> str:
    """Changes when a file is added, removed or labelled otherwise."""
    stills = [
        (
            still.path.resolve(),
            still.group,
            [label for label in still.labels.values() if isinstance(label, list)],
        )
        for still in data.stills
    ]
    clips = [replace(clip, path=clip.path.resolve()) for clip in data.clips]
    return hashlib.sha256(repr((stills, clips)).encode()).hexdigest()
