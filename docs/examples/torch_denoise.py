"""Trains a network of eight channels to take the noise out of colour photographs.

It learns from one photograph and is judged on another, by default the two that scikit-learn ships.
The picture that it writes shows the second one noisy, denoised and clean.

usage: torch_denoise.py RESULT.png [TRAINING_PHOTO HELD_OUT_PHOTO]
"""

import sys

import numpy as np
import torch
from numpy.typing import ArrayLike
from PIL import Image

from cenn.torch import CellularNetwork

NOISE = 25 / 255  # the standard deviation, where a colour runs from 0 to 1
GAIN = 8  # σ is linear within ±1, so edges must be larger than that to be told from noise
UPDATES, BATCH, SIDE = 1500, 16, 32


class Denoiser(torch.nn.Module):
    """The network estimates the noise, which is then subtracted."""

    def __init__(self) -> None:
        super().__init__()
        self.network = CellularNetwork(5, 3, channels=8, in_channels=3)

    def forward(self, noisy: torch.Tensor) -> torch.Tensor:
        return noisy - self.network(GAIN * (noisy - 0.5))[..., :3, :, :] / 2


def photographs(paths: list[str]) -> list[ArrayLike]:
    if paths:
        return [np.array(Image.open(path).convert("RGB")) for path in paths]
    from sklearn.datasets import load_sample_images

    return list(load_sample_images().images)


def random_patch(photo: torch.Tensor) -> torch.Tensor:
    """Cuts a patch and shuffles its colours, so that the network does not learn the palette."""
    top, left = (int(torch.randint(max(size - SIDE, 0) + 1, ())) for size in photo.shape[1:])
    return photo[torch.randperm(3), top : top + SIDE, left : left + SIDE]


def with_noise(clean: torch.Tensor) -> torch.Tensor:
    return (clean + NOISE * torch.randn_like(clean)).clamp(0, 1)


def psnr(picture: torch.Tensor, clean: torch.Tensor) -> float:
    return float(-10 * (picture - clean).square().mean().log10())


if len(sys.argv) not in (2, 4):
    sys.exit(__doc__)
torch.manual_seed(1)
torch.set_num_threads(1)  # PyTorch's own share of the work is too small to split
training, held_out = (
    torch.tensor(photo).permute(2, 0, 1).contiguous() / 255 for photo in photographs(sys.argv[2:])
)
model = Denoiser()
optimiser = torch.optim.Adam(model.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=UPDATES)
for _ in range(UPDATES):
    patches = torch.stack([random_patch(training) for _ in range(BATCH)])
    optimiser.zero_grad()
    torch.nn.functional.mse_loss(model(with_noise(patches)), patches).backward()
    optimiser.step()
    schedule.step()

before = with_noise(held_out)
with torch.no_grad():
    after = model(before).clamp(0, 1)
levels = (255 * torch.cat([before, after, held_out], 2)).round().byte()
Image.fromarray(levels.permute(1, 2, 0).numpy()).save(sys.argv[1])
print(f"PSNR before: {psnr(before, held_out):.1f} dB, after: {psnr(after, held_out):.1f} dB")
