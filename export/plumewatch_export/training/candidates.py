"""The regions that a network proposes, described for the screen and the verifier."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.emphasis import emphasised
from plumewatch.detection.network import SENSES, Network
from plumewatch.detection.pace import FAR
from plumewatch.detection.regions import find_regions
from plumewatch.detection.scene import View
from plumewatch.detection.screen import block_matrix
from plumewatch.detection.verifier import describe, patches
from plumewatch.detection.watch import MOST_VERIFIED
from plumewatch.events import KINDS
from plumewatch.features.descriptor import LdaFilters
from plumewatch.model import Head
from plumewatch_export.training.rounds import Round
from plumewatch_export.training.samples.labels import CLEAR, UNKNOWN

_FLOOR = -1.5
"""A logit somewhat under any at which a node asks for a second opinion."""


class Candidate(NamedTuple):
    label: int
    """1 for a fire, -1 for none, 0 where the labels do not say."""
    logit: float
    staged: bool
    matrix: Array
    picture: Array
    change: Array


def propose(rounds: Iterable[Round], scout: Network, network: Network) -> dict[Head, list[Candidate]]:
    """`scout` picks the regions; their features are those of `network`, which the node will run."""
    found: dict[Head, list[Candidate]] = defaultdict(list)
    for samples in rounds:
        for stacked, labels, number, staged in zip(*(part.numpy() for part in samples), strict=True):
            if (sense := SENSES[number]) == "photo":
                continue
            view = View.unstacked(stacked)
            view = emphasised(view) if sense == FAR.name else view
            proposal = scout.respond(view)
            response = proposal if scout is network else network.respond(view)
            for kind, known in zip(KINDS, labels, strict=True):
                for region in find_regions(proposal.logits(sense, kind), _FLOOR)[:MOST_VERIFIED]:
                    label = {CLEAR: -1, UNKNOWN: 0}.get(known[region.peak], 1)
                    logit = float(response.logits(sense, kind)[region.peak])
                    matrix = block_matrix(response.features, region.peak)
                    found[sense, kind].append(
                        Candidate(label, logit, bool(staged), matrix, *patches(view, region.box))
                    )
    return found


def descriptors(candidates: Iterable[Candidate], lda: LdaFilters) -> Array:
    return np.stack([describe(each.picture, each.change, each.matrix, lda) for each in candidates])
