"""Gradient descent on the network, with checkpoints."""

import copy
import io
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from joblib import cpu_count
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from plumewatch import durable
from plumewatch_export.learners.lda_kernels import LdaKernels
from plumewatch_export.training.loss import block_loss
from plumewatch_export.training.network import GaborNetwork, Layer, centred
from plumewatch_export.training.rounds import Round, Rounds
from plumewatch_export.training.samples.labels import CLEAR, SOMEWHERE

BATCH = 64
CYCLE = 1400
"""Rounds after which the learning rate, having fallen to nothing, starts again somewhat lower."""
_PEAK_RATE = 3e-3
_RESTART_SHARE = 2 / 3
_WARM_UP = 0.02
_COOL_DOWN = 0.6
_CHECKPOINT_INTERVAL = 30.0
_MAP_NOISE = 0.06


class Fitting:
    """One run of `total` rounds. It takes up a checkpoint only if `identity` (data and recipe) matches.

    With `start`, it goes on from a copy of that network, as gently as a second cycle would.
    """

    def __init__(
        self, total: int, seed: int, checkpoint: Path, identity: str, start: GaborNetwork | None = None
    ) -> None:
        torch.manual_seed(seed)
        self.done, self._total = 0, total
        self._checkpoint, self._identity = checkpoint, identity
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._start = start
        self.network = (GaborNetwork() if start is None else copy.deepcopy(start)).to(self._device)
        self._cycle_ends: list[dict[str, torch.Tensor]] = []
        matrices = [layer.weight for layer in self.network.modules() if isinstance(layer, Layer)]
        others = [
            each for each in self.network.parameters() if all(each is not matrix for matrix in matrices)
        ]
        self._optimisers = [
            torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0),
        ]
        if checkpoint.exists() and (saved := torch.load(checkpoint, self._device))["identity"] == identity:
            self.done, self._cycle_ends = saved["done"], saved["cycle_ends"]
            self.network.load_state_dict(saved["network"])
            for optimiser, state in zip(self._optimisers, saved["optimisers"], strict=True):
                optimiser.load_state_dict(state)

    def run(self, rounds: Rounds, until: int) -> None:
        cores = cpu_count()
        workers = max(cores - 1 if self._device.type == "cuda" else cores // 2, 1)
        torch.set_num_threads(max(cores - workers, 1))
        saved_at = time.monotonic()
        with tqdm(desc="Training", total=self._total, initial=self.done, unit="round", mininterval=1) as bar:
            for samples in rounds.stream(range(self.done, until), workers):
                if self.done == 0 and self._start is None:
                    self._fit_lda(samples)
                bar.set_postfix(loss=f"{self._learn(samples):.3f}", refresh=False)
                self.done += 1
                if self.done % CYCLE == 0 or self.done == self._total:
                    self._cycle_ends.append(copy.deepcopy(self.network.state_dict()))
                bar.update()
                if self.done == until or time.monotonic() - saved_at > _CHECKPOINT_INTERVAL:
                    self._save()
                    saved_at = time.monotonic()

    def average_cycles(self, rounds: Iterable[Round]) -> None:
        """Take the mean of the weights that ended each cycle, with its normalisation measured on `rounds`.

        One cycle's end is lucky on some unseen scenes and unlucky on others; their mean is steadier. A
        network that the run started from counts half as much as a cycle.
        """
        ends = self._cycle_ends if self._start is None else [self._start.state_dict(), *self._cycle_ends * 2]
        if len(ends) > 1:
            self.network.load_state_dict(
                {name: sum(end[name] for end in ends) / len(ends) for name in ends[0]}
            )
            update_bn((samples.views for samples in rounds), self.network, self._device)

    def finished(self) -> GaborNetwork:
        """A copy of the network as it stands, ready for export."""
        return copy.deepcopy(self.network).cpu().eval()

    def _learn(self, samples: Round) -> float:
        rate = learning_rate(self.done, self._total) * (1 if self._start is None else _RESTART_SHARE)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
        views, labels, senses = (part.to(self._device) for part in samples[:3])
        shuffle = torch.Generator().manual_seed(self.done)
        losses = []
        self.network.train()
        # Making a sample costs as much as learning from it, so each is also used mirrored.
        for mirrored in (False, True):
            for batch in torch.randperm(len(views), generator=shuffle).to(self._device).view(-1, BATCH):
                seen, known = views.index_select(0, batch), labels[batch]
                if mirrored:
                    seen, known = seen.view(torch.int64).flip(2).view(torch.uint8), known.flip(3)
                with torch.autocast(self._device.type, torch.bfloat16, enabled=_has_bfloat16(self._device)):
                    logits = self.network(seen)
                loss = block_loss(logits, known, senses[batch])
                self.network.zero_grad()
                torch.autograd.backward(loss)
                for optimiser in self._optimisers:
                    optimiser.step()
                losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def _fit_lda(self, samples: Round) -> None:
        """LDA kernels that part the scale maps of smoke and flame from those of clear blocks."""
        maps = self.network.front.condensed(centred(samples.views.to(self._device))[:, :1])[1].cpu()
        # Without noise, LDA leans on differences between scales that eight bits cannot hold.
        maps += _MAP_NOISE * torch.randn(maps.shape, generator=torch.Generator().manual_seed(0))
        windows = maps.unfold(2, 4, 4).unfold(3, 4, 4).permute(0, 2, 3, 4, 5, 1).numpy()
        known = samples.labels.amax(1)[:, ::2, ::2].numpy()
        usable = (known == CLEAR) | (known >= SOMEWHERE)
        self.network.front.set_lda(LdaKernels(size=3).fit(windows[usable], np.sign(known[usable])).filters_)

    def _save(self) -> None:
        state = {
            "identity": self._identity,
            "done": self.done,
            "cycle_ends": self._cycle_ends,
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }
        torch.save(state, buffer := io.BytesIO())
        durable.write(self._checkpoint, buffer.getvalue())


def learning_rate(done: int, total: int) -> float:
    cycle, within = divmod(done, CYCLE)
    progress = (within + 0.5) / min(CYCLE, total - cycle * CYCLE)
    return _PEAK_RATE * _RESTART_SHARE**cycle * min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)


def _has_bfloat16(device: torch.device) -> bool:
    """Where the processor lacks it, emulation is slower than float32."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
