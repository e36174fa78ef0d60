#!/usr/bin/env python3
"""Train a spiking classifier on scikit-learn's digits, and write this folder's files.

Needs: pip install snntorch nir nirtorch scikit-learn
"""

from pathlib import Path

import nir
import numpy as np
import snntorch as snn
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from snntorch.export_nir import export_to_nir

FOLDER = Path(__file__).parent
PIXELS, HIDDEN, CLASSES = 64, 128, 10
STEPS, EPOCHS, BATCH = 25, 60, 64


def leaky(size: int) -> snn.Leaky:
    # The exporter takes a layer's size from its parameters, so each neuron gets its own.
    return snn.Leaky(beta=torch.full((size,), 0.9), threshold=torch.ones(size), init_hidden=True)


def encode(images: torch.Tensor) -> torch.Tensor:
    """Spikes shaped [samples, steps, pixels]: a pixel's brightness is its chance in each step."""
    return torch.bernoulli(images[:, None, :].expand(-1, STEPS, -1))


def simulate(network: torch.nn.Sequential, spikes: torch.Tensor) -> torch.Tensor:
    snn.Leaky.reset_hidden()
    return torch.stack([network(spikes[:, step]) for step in range(STEPS)], dim=1)


def train(network: torch.nn.Sequential, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            counts = simulate(network, encode(images[batch])).sum(dim=1)
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(counts / 2, labels[batch]).backward()
            optimizer.step()
        schedule.step()


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images = (digits.data / 16).astype(np.float32)
    parts = train_test_split(images, digits.target, test_size=0.2, random_state=0, stratify=digits.target)
    train_images, test_images, train_labels, test_labels = map(torch.from_numpy, parts)

    network = torch.nn.Sequential(
        torch.nn.Linear(PIXELS, HIDDEN), leaky(HIDDEN), torch.nn.Linear(HIDDEN, CLASSES), leaky(CLASSES)
    )
    train(network, train_images, train_labels)

    with torch.no_grad():
        spikes = encode(test_images)
        output = simulate(network, spikes)
    accuracy = (output.sum(dim=1).argmax(dim=1) == test_labels).float().mean()
    print(f"accuracy on {len(test_labels)} held-out images: {accuracy:.2%}")

    snn.Leaky.reset_hidden()
    nir.write(FOLDER / "digits.nir", export_to_nir(network, torch.zeros(PIXELS)))
    np.savez_compressed(FOLDER / "test.npz", input=spikes.numpy().astype(np.uint8))
    np.save(FOLDER / "labels.npy", test_labels.numpy().astype(np.uint8))
    np.save(FOLDER / "snntorch_output.npy", output.numpy().astype(np.uint8))


if __name__ == "__main__":
    main()
