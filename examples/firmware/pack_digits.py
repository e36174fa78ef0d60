"""Print the digits' test set as a C header, with each frame's 64 spikes in one integer."""

import struct
import zipfile
from pathlib import Path

DIGITS = Path(__file__).parent.parent / "digits"
PIXELS = 64


def elements(npy: bytes) -> bytes:
    (header_length,) = struct.unpack_from("<H", npy, 8)
    return npy[10 + header_length :]


def main() -> None:
    labels = elements((DIGITS / "labels.npy").read_bytes())
    spikes = elements(zipfile.ZipFile(DIGITS / "test.npz").read("input.npy"))
    frames = [spikes[start : start + PIXELS] for start in range(0, len(spikes), PIXELS)]
    words = [f"{sum(spike << pixel for pixel, spike in enumerate(frame)):#x}u" for frame in frames]
    print(f"enum {{ SAMPLES = {len(labels)}, STEPS = {len(frames) // len(labels)} }};")
    print(f"static const uint8_t labels[SAMPLES] = {{{', '.join(map(str, labels))}}};")
    print(f"static const uint64_t frames[SAMPLES * STEPS] = {{{', '.join(words)}}};")


if __name__ == "__main__":
    main()
