"""Trains cellular networks under a linear readout on USPS, with PyTorch's own loss and optimiser.

usage: torch_usps.py zip.train.gz zip.test.gz
"""

import sys

import numpy as np
import torch

from cenn.torch import CellularNetwork

NETWORKS, EPOCHS, BATCH = 8, 6, 32


class Digits(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.networks = torch.nn.ModuleList(CellularNetwork(3, 5) for _ in range(NETWORKS))
        self.readout = torch.nn.Linear(NETWORKS * 8 * 8, 10)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        outputs = torch.stack([network(images) for network in self.networks], dim=1)
        return self.readout(torch.nn.functional.avg_pool2d(outputs, 2).flatten(1))


def read(path: str) -> tuple[torch.Tensor, torch.Tensor]:
    rows = torch.from_numpy(np.loadtxt(path, np.float32))
    return (rows[:, 1:].reshape(-1, 16, 16) + 1) / 2, rows[:, 0].long()


torch.manual_seed(1)
(images, labels), (test_images, test_labels) = map(read, sys.argv[1:])
model = Digits()
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
for epoch in range(EPOCHS):
    for batch in torch.randperm(len(images)).split(BATCH):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimiser.step()
    schedule.step()
with torch.no_grad():
    print(f"{(model(test_images).argmax(1) == test_labels).float().mean():.4f}")
