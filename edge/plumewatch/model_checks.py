"""What a bundle must hold for this runtime to use it. Each check raises `BadInput`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from plumewatch.detection.network import HEADS, LOGIT_STEP, LOGIT_ZERO, Network
from plumewatch.detection.picture import BLOCK, GRAIN, WORK_AREA
from plumewatch.detection.rule import Rule
from plumewatch.detection.scene import View
from plumewatch.detection.screen import block_matrix
from plumewatch.detection.stages import Sizes
from plumewatch.detection.verifier import PATCH, describe
from plumewatch.errors import BadInput
from plumewatch.features.descriptor import LdaFilters

PREPROCESSING = {"work_area": WORK_AREA, "block": BLOCK, "planes": list(View._fields)}
_VERSION = re.compile(r"\w[\w .+-]{0,39}", re.ASCII)
_LOGITS = LOGIT_ZERO * LOGIT_STEP
_MOST_SAY = 4.0
_RULE_RANGES = {
    "threshold": (-100.0, 100.0),
    "cap": (LOGIT_STEP, _LOGITS),
    "haste": (0.1, 3600.0),
    "screen": (0.0, _MOST_SAY),
    "verifier": (0.0, _MOST_SAY),
    "motion": (0.0, _MOST_SAY),
}
_OTHER_RANGE = (-1e6, 1e6)


def checked_version(manifest: Mapping[str, Any]) -> str:
    version = manifest.get("version")
    if not isinstance(version, str) or not _VERSION.fullmatch(version):
        raise BadInput("its version must be 1 to 40 letters, digits, spaces or . _ + -")
    return version


def check_preprocessing(manifest: Mapping[str, Any]) -> None:
    given = manifest.get("preprocessing")
    if given != PREPROCESSING:
        known = given if isinstance(given, dict) else {}
        names = [name for name, value in PREPROCESSING.items() if known.get(name) != value]
        raise BadInput(
            f"its preprocessing ({', '.join(names) or 'an unknown step'}) is not that of this Plumewatch"
        )


def checked_rule(manifest: Mapping[str, Any], head: str) -> Rule:
    try:
        rule = Rule(**manifest["rules"][head])
    except (KeyError, TypeError):
        raise BadInput(f"its rule for {head} is missing, or not one that this Plumewatch knows") from None
    for field in fields(rule):
        value, (least, most) = getattr(rule, field.name), _RULE_RANGES.get(field.name, _OTHER_RANGE)
        if type(value) not in (int, float) or not least <= value <= most:
            raise BadInput(f"its rule for {head} must have a {field.name} from {least:g} to {most:g}")
    return rule


def probed_sizes(networks: Iterable[Network], lda: LdaFilters) -> Sizes:
    first, *others = {_probed(network, lda) for network in networks}
    if others:
        raise BadInput("its networks give different numbers of features")
    return first


def _probed(network: Network, lda: LdaFilters) -> Sizes:
    """Run the network at two sizes, as a node does, and see what the later stages would be given."""
    wrong = BadInput("its network does not have the inputs and outputs that this Plumewatch uses")
    for height, width in ((2 * GRAIN, 3 * GRAIN), (3 * GRAIN, 2 * GRAIN)):
        try:
            scores, features = network.respond(View.of_photo(np.zeros((3, height, width), np.uint8)))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise wrong from error
        grid = (height // BLOCK, width // BLOCK)
        if not (scores.shape == (*grid, len(HEADS)) and features.shape[:-1] == grid and features.size):
            raise wrong
        if not scores.dtype == features.dtype == np.uint8:
            raise wrong
    matrix, patch = block_matrix(features, (0, 0)), np.zeros((PATCH, PATCH), np.uint8)
    return Sizes((len(matrix), features.shape[2]), len(describe(patch, patch, matrix, lda)))
