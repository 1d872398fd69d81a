"""Samples in rounds. A round depends only on the seed and its number, so training can resume at any."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from plumewatch.detection.network import SENSES
from plumewatch_export.training.samples.episodes import Episodes

ROUND = 512


class Round(NamedTuple):
    views: Tensor
    labels: Tensor
    senses: Tensor
    staged: Tensor


class Rounds(Dataset[Round]):
    def __init__(self, episodes: Episodes, seed: int) -> None:
        self._episodes, self._seed = episodes, seed

    def __getitem__(self, index: int) -> Round:
        samples = islice(self._episodes.samples(np.random.default_rng([self._seed, index])), ROUND)
        views, labels, senses, staged = zip(*samples, strict=True)
        numbers = torch.tensor([SENSES.index(sense) for sense in senses])
        return Round(
            torch.from_numpy(np.stack(views)),
            torch.from_numpy(np.stack(labels)),
            numbers,
            torch.tensor(staged),
        )

    def stream(self, numbers: range, workers: int) -> Iterator[Round]:
        loader = DataLoader(
            self, batch_size=None, sampler=numbers, num_workers=workers, worker_init_fn=_one_thread
        )
        return iter(loader)


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)
