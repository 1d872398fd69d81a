"""The whole of training, in order."""

import hashlib
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from joblib import cpu_count
from tqdm import tqdm

from plumewatch import durable
from plumewatch.detection.network import Network
from plumewatch.detection.pace import FAR, NEAR, PACES, Pace
from plumewatch.model import Head
from plumewatch_export.datasets import Data
from plumewatch_export.training.candidates import Candidate, propose
from plumewatch_export.training.export import check_agreement, pack, real_views
from plumewatch_export.training.fitting import CYCLE, Fitting
from plumewatch_export.training.quantising import quantise
from plumewatch_export.training.rounds import Round, Rounds
from plumewatch_export.training.samples.corpus import Corpus
from plumewatch_export.training.samples.episodes import Episodes
from plumewatch_export.training.second_stages import fit_stages

_SCOUT_SHARE = 0.2
"""For this share of the first cycle, a quarter of the groups is kept back. The network at that point, the
scout, later shows the verifier what mistakes look like on scenes that it has never seen."""
_NEAR_SHARE = 0.25
"""Further rounds, in which a copy of the network learns the near pace alone."""
_CANDIDATE_SHARE = 0.008
_NORMALISING_ROUNDS = 8


def train(data: Data, corpus: Corpus, out: Path, total: int, seed: int) -> None:
    """Write a bundle to `out`, going on from the checkpoint beside it if there is one of the same run."""
    scratch = [out.with_name(out.name + suffix) for suffix in (".checkpoint", ".near.checkpoint", ".scout")]
    checkpoint, near_checkpoint, scout_file = scratch
    everything = Rounds(Episodes(corpus), seed)
    seen, unseen = corpus.only(lambda group: not _kept_back(group)), corpus.only(_kept_back)
    if not (seen.backdrops and unseen.backdrops):
        seen = unseen = corpus
    identity = f"{_fingerprint(data)} {total} {seed}"
    fitting, ranges = Fitting(total, seed, checkpoint, identity), everything[total].views

    first_cycle = min(total, CYCLE)
    scout_at = max(round(first_cycle * _SCOUT_SHARE), 1)
    if fitting.done <= scout_at:
        fitting.run(Rounds(Episodes(seen), seed), scout_at)
        durable.write(scout_file, quantise(fitting.finished(), ranges))
    fitting.run(everything, total)
    fitting.average_cycles(everything[total + number] for number in range(_NORMALISING_ROUNDS))

    near_total, near_rounds = math.ceil(total * _NEAR_SHARE), Rounds(Episodes(corpus, (NEAR,)), seed)
    near = Fitting(near_total, seed, near_checkpoint, identity, start=fitting.network)
    near.run(near_rounds, near_total)
    near.average_cycles(near_rounds[total + number] for number in range(_NORMALISING_ROUNDS))

    exact = {FAR.name: fitting.finished(), NEAR.name: near.finished()}
    shown = {FAR.name: ranges, NEAR.name: near_rounds[total].views}
    graphs = {pace: quantise(exact[pace], shown[pace]) for pace in PACES}
    networks, views = {pace: Network(graph) for pace, graph in graphs.items()}, list(real_views(corpus))
    agreement = {pace: check_agreement(exact[pace], networks[pace], views) for pace in PACES}

    scout, found = Network(scout_file.read_bytes()), defaultdict[Head, list[Candidate]](list)
    numbers = range(total, total + math.ceil(first_cycle * _CANDIDATE_SHARE))
    for name, pace in PACES.items():
        for footage, proposer in ((corpus, networks[name]), (unseen, scout)):
            for head, more in propose(_fresh(footage, pace, seed, numbers), proposer, networks[name]).items():
                found[head] += more

    provenance = {
        "rounds": total,
        "near_rounds": near_total,
        "seed": seed,
        "photos": Counter(still.dataset for still in data.stills),
        "clips": len(data.clips),
        "scenes": sorted({clip.scene for clip in data.clips}),
        "int8_against_float": agreement,
    }
    durable.write(out, pack(graphs, fit_stages(found, seed), provenance))
    for file in scratch:
        file.unlink()


def _fresh(corpus: Corpus, pace: Pace, seed: int, numbers: range) -> Iterable[Round]:
    rounds = Rounds(Episodes(corpus, (pace,)), seed).stream(numbers, max(cpu_count() - 1, 1))
    return tqdm(rounds, f"Candidates, {pace.name}", len(numbers))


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
