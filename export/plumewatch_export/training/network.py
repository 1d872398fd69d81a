"""The Gabor network in floating point.

Luma passes through the fixed Gabor bank, is condensed by maxima, and filtered by LDA kernels. Those
maps join learned filters of the picture and its changes, and learned layers take both to one
feature vector and six scores for each block.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plumewatch.detection.network import HEADS
from plumewatch.features.descriptor import LdaFilters
from plumewatch.features.gabor import gabor_bank

INPUT_ZERO = 128
INPUT_STEP = 1 / 64
INPUT_GAINS = (1.0, 3.0, 3.0, 4.0, 6.0, 6.0, 3.0, 1.5)
"""Brings the planes of a `View` to about the same spread."""
GABOR_STRIDE = 4
GABOR_PADDING = 4
FEATURES = 32


class Layer(nn.Module):
    """Convolution, batch normalisation, ReLU."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.shape = (outputs, size, size, inputs)
        self.stride, self.dilation = stride, dilation
        # A matrix, because Muon takes nothing else.
        self.weight = nn.Parameter(torch.randn(outputs, size * size * inputs) / (size * inputs**0.5))
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)

    @property
    def kernels(self) -> Tensor:
        return self.weight.view(self.shape).permute(0, 3, 1, 2)

    @property
    def padding(self) -> int:
        return self.shape[1] // 2 * self.dilation

    def forward(self, maps: Tensor, gains: Tensor | float = 1.0) -> Tensor:
        """`gains` scale the input channels, which costs far less on the kernels than on the maps."""
        kernels = self.kernels * gains
        filtered = functional.conv2d(maps, kernels, None, self.stride, self.padding, self.dilation)
        return functional.relu(self.norm(filtered), inplace=True)


class GaborFront(nn.Module):
    """The fixed part: 8 orientation maps and 16 rectified LDA maps, at a quarter of the size."""

    bank: Tensor
    lda_kernels: Tensor
    lda_bias: Tensor

    def __init__(self) -> None:
        super().__init__()
        bank = gabor_bank()
        self.register_buffer("bank", torch.tensor(bank.reshape(-1, 1, *bank.shape[2:])))
        self.register_buffer("lda_kernels", torch.zeros(16, 4, 3, 3))
        self.register_buffer("lda_bias", torch.zeros(16))

    def set_lda(self, lda: LdaFilters) -> None:
        # The paper keeps each response's sign; a response and its negative, rectified, keep the size too.
        kernels = lda.kernels.transpose(0, 3, 1, 2)
        self.lda_kernels.copy_(torch.tensor(np.concatenate([kernels, -kernels])))
        self.lda_bias.copy_(torch.tensor(np.concatenate([lda.bias, -lda.bias])))

    def condensed(self, luma: Tensor) -> tuple[Tensor, Tensor]:
        """Orientation maps and scale maps."""
        responses = functional.conv2d(luma, self.bank, None, GABOR_STRIDE, GABOR_PADDING)
        grid = torch.unflatten(responses.permute(0, 2, 3, 1), 3, (4, 8))
        return grid.amax(3).relu().permute(0, 3, 1, 2), grid.amax(4).relu().permute(0, 3, 1, 2)

    def forward(self, luma: Tensor) -> Tensor:
        orientations, scales = self.condensed(luma)
        coded = functional.conv2d(scales, self.lda_kernels, self.lda_bias, padding=1).relu()
        return torch.cat([orientations, coded], 1)


class GaborNetwork(nn.Module):
    gains: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("gains", torch.tensor(INPUT_GAINS).view(1, -1, 1, 1))
        self.front = GaborFront()
        self.stem = nn.Sequential(Layer(8, 16, stride=2), Layer(16, 32, stride=2))
        self.blocks = nn.Sequential(Layer(32 + 24, 48, stride=2), Layer(48, 48))
        self.context = nn.Sequential(
            Layer(48, 64, stride=2), Layer(64, 80), Layer(80, 80, dilation=2), Layer(80, 48, dilation=2)
        )
        self.fusion = nn.Sequential(Layer(48 + 48, 64, size=1), Layer(64, FEATURES, size=1))
        self.heads = nn.Conv2d(FEATURES, len(HEADS), 1)
        assert self.heads.bias is not None
        nn.init.constant_(self.heads.bias, -4)

    def forward(self, views: Tensor) -> Tensor:
        """From uint8 views, batch × height × width × 8, to logits, batch × heads × block rows × columns."""
        planes = centred(views)
        fixed = self.front(planes[:, :1])
        first, second = self.stem
        blocks = self.blocks(torch.cat([second(first(planes, self.gains)), fixed], 1))
        context = functional.interpolate(self.context(blocks), scale_factor=2)
        features = self.fusion(torch.cat([blocks, context], 1))
        with torch.autocast(views.device.type, enabled=False):
            logits: Tensor = self.heads(features.float())
        return logits


def centred(views: Tensor) -> Tensor:
    device = views.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    return views.to(dtype).sub_(INPUT_ZERO).mul_(INPUT_STEP).permute(0, 3, 1, 2)
