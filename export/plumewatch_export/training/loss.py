"""What the network is asked for: its best marked block positive, its worst clear block negative."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from plumewatch.events import KINDS
from plumewatch_export.training.samples.labels import CLEAR, SOMEWHERE, SURE

_SOFTNESS = 0.5
"""Of the maximum, in logits, so that the runners-up learn too."""
_MOST_HELPERS = 8
_FALSE_WEIGHT = 1.5
_OUTLINE_WEIGHT = 0.25
# Rows: the sample's sense (near, far, photo). Columns: the head's. Clear at one pace is clear at the other.
_CLEAR_FOR = ((1.0, 0.3, 0.0), (0.3, 1.0, 0.0), (0.0, 0.0, 1.0))
_ABSENT = -30.0


def _best(logits: Tensor, where: Tensor) -> Tensor:
    return torch.logsumexp(logits.masked_fill(~where, _ABSENT) / _SOFTNESS, -1) * _SOFTNESS


def block_loss(logits: Tensor, labels: Tensor, senses: Tensor) -> Tensor:
    """`labels` is batch × kinds × rows × columns; `senses` indexes each sample's heads."""
    logits = torch.unflatten(logits.flatten(2), 1, (-1, len(KINDS)))
    labels = labels.flatten(2)
    clear_for = logits.new_tensor(_CLEAR_FOR)[senses, :, None]
    false = softplus(_best(logits, labels[:, None] == CLEAR)) * clear_for

    own = logits[torch.arange(len(senses), device=senses.device), senses]
    marked, sure = labels >= SOMEWHERE, labels == SURE
    # A node goes by a region's best block, so wide smoke must not get by on many lukewarm ones.
    crowd = _SOFTNESS * (marked.sum(-1) / _MOST_HELPERS).clamp(min=1).log()
    missed = softplus(crowd - _best(own, marked)) * marked.any(-1)
    outline = (softplus(-own) * sure).sum(-1) / sure.sum(-1).clamp(min=4)
    return (_FALSE_WEIGHT * false.sum() + missed.sum() + _OUTLINE_WEIGHT * outline.sum()) / len(senses)
