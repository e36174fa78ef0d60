"""Count the RV32 instructions and flash of a quantized step, ours beside the snn-mlir package's.

    rv32.py SNN MODEL.nir INPUT FLAG...

INPUT is CSV, or an .npz whose `input` is [1, steps, frame]. The flags are those of `snn compile`.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
LLVM = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "bin"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout


def peer_object(snn: Path, model: str, folder: Path) -> None:
    """The package's own export and passes, then llc, behind a header like ours."""
    import snn_mlir
    from snn_mlir import _run

    text = snn_mlir.to_mlir(model, quantize=True)
    (folder / "peer.mlir").write_text(text)
    tools = [LLVM / tool for tool in ("mlir-opt", "mlir-translate", "llc", "clang")]
    _run._lower(_run.Toolchain(snn.with_name("snn-opt"), *tools), folder / "peer.mlir", folder / "peer.ll")
    target = ["-mtriple=riscv32-unknown-elf", "-mattr=+m,+a,+c", "-filetype=obj"]
    output_of(LLVM / "llc", *target, folder / "peer.ll", "-o", folder / "network.o")

    signature = text[text.index("@snn_forward_step") : text.index("attributes")]
    buffers = [
        (math.prod(map(int, shape.split("x"))), bits) for shape, bits in re.findall(r"<([\dx]+)xi(\d+)>", signature)
    ]
    members = "".join(f"int{bits}_t s{index}[{size}]; " for index, (size, bits) in enumerate(buffers[1:-1]))
    pointers = ["input", *(f"state->s{index}" for index in range(len(buffers) - 2)), "output"]
    arguments = ", ".join(f"&(struct memref){{{pointer}, {pointer}, {{0}}}}" for pointer in pointers)
    (folder / "network.h").write_text(
        f"""#define NETWORK_OUTPUT_SIZE {buffers[-1][0]}
        typedef int8_t network_input_t;
        typedef int{buffers[-1][1]}_t network_output_t;
        typedef struct {{ {members}}} network_state;
        struct memref {{ const void *allocated, *aligned; int64_t layout[7]; }};
        void _mlir_ciface_snn_forward_step();
        #define network_reset(state)
        static void network_step(network_state *state, const int8_t *input, network_output_t *output) {{
          _mlir_ciface_snn_forward_step({arguments});
        }}
        """
    )


def main(snn: str, model: str, data: str, *flags: str) -> None:
    frames = np.load(data)["input"][0] if data.endswith(".npz") else np.loadtxt(data, delimiter=",")
    rows = ["{" + ",".join(str(int(value)) for value in frame.ravel()) + "}" for frame in frames]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.h").write_text(
            f"enum {{ STEPS = {len(rows)} }};\nstatic const int8_t frames[][{frames[0].size}] = {{{','.join(rows)}}};\n"
        )
        settings = {"BOARD": "rv32", "BUILD": folder, "MAIN": HERE / "count.c", "DATA": ""}
        settings |= {
            "MODEL": Path(model).resolve(),
            "FLAGS": " ".join([*flags, "-q", "--whole-inputs"]),
            "SNN": Path(snn).resolve(),
        }
        make = ["make", "-s", "-C", str(HERE / "../../examples/firmware")]
        make += [f"{key}={value}" for key, value in settings.items()]

        def report(engine: str, *options: str) -> None:
            count = output_of(*make, *options, "run")
            flash = output_of(LLVM / "llvm-size", folder / "network.o").splitlines()[1].split()[0]
            print(f"{engine}: {count} instructions per step, {flash} bytes of flash")

        report("snn")
        peer_object(Path(snn).resolve(), model, folder)
        report("snn-mlir", "--old-file=network")


if __name__ == "__main__":
    main(*sys.argv[1:])
