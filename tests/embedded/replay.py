"""Compare a board's output with the host's: replay.py BOARD SCRATCH MODEL INPUT.npz FLAG...

Fixed point must be equal bit for bit, and float to within rounding.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
board, scratch, model, data, *flags = sys.argv[1:]
scratch = Path(scratch)
scratch.mkdir(parents=True, exist_ok=True)
frames = np.load(data)["input"][:3]
np.save(scratch / "input.npy", frames)
subprocess.run(["snn", "run", model, scratch / "input.npy", *flags, "-o", scratch / "host.npy"], check=True)
host = np.load(scratch / "host.npy").ravel()
assert host.any(), "a silent network shows nothing"
assert np.isfinite(host).all(), "NumPy's assertions take NaN to equal NaN"

settings = {"BOARD": board, "BUILD": scratch, "MODEL": model, "FLAGS": " ".join(flags), "SNN": shutil.which("snn")}
settings |= {"MAIN": HERE / "replay.c", "DATA": ""}
make = ["make", "-s", "-C", HERE / "../../examples/firmware", *(f"{key}={value}" for key, value in settings.items())]
subprocess.run([*make, "network"], check=True)


def port(side):
    header = (scratch / "network.h").read_text()
    name = re.search(rf"typedef (\w+) network_{side}_t", header)[1]
    return np.dtype("float32" if name == "float" else name[:-2]), float(
        re.search(rf"{side.upper()}_SCALE (.*)", header)[1]
    )


dtype, scale = port("input")
rows = (frames / scale if dtype.kind == "f" else np.rint(frames / scale)).astype(dtype).reshape(-1, frames[0, 0].size)
table = ",\n".join("{" + ",".join(map(str, row)) + "}" for row in rows)
(scratch / "data.h").write_text(
    f"enum {{ SAMPLES = {len(frames)}, STEPS = {frames.shape[1]} }};\n"
    f"static const network_input_t frames[][NETWORK_INPUT_SIZE] = {{{table}}};\n"
)
printed = subprocess.run([*make, "run"], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=120)

dtype, scale = port("output")
found = np.array(printed.stdout.split(), np.uint32).astype(f"u{dtype.itemsize}").view(dtype)
if dtype.kind == "f":
    np.testing.assert_allclose(found, host, rtol=1e-4, atol=1e-4)
else:
    np.testing.assert_array_equal(found.astype(np.float32) * np.float32(scale), host)
