"""Time `snn bench` beside every peer, on the same files, in one run.

    race.py WORKLOAD_DIR [--snn PATH] [--mode stream|batch] [--only NAME,...] [--json FILE]

WORKLOAD_DIR comes from workloads.py. Figures are microseconds per sample and time step, the
best of several passes. An engine whose output disagrees with simulate.py gets no figure.
The snn-mlir peer lowers through the snn-opt beside --snn. Without --snn only the peers run.
Peers are slow to start, so use --only and --mode while tuning.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nirgraph
import numpy as np
import peers
import simulate
from simulate import Array

EARLY_STEPS = 25


def best_seconds(run: Callable[[], Any]) -> float:
    run()
    times: list[float] = []
    deadline = time.perf_counter() + 0.5
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def agrees(result: Array, expected: Array) -> bool:
    """Summation order can flip a spike, and that spreads: so step by step at first, then in total per neuron."""
    result = result.astype(np.float32).reshape(expected.shape)

    def close(view: Callable[[Array], Array], share: float) -> bool:
        return np.abs(view(result) - view(expected)).sum() <= share * np.abs(view(expected)).sum()

    return close(lambda y: y[:, :EARLY_STEPS], 0.02) and close(lambda y: np.abs(y).sum(axis=1), 0.05)


def time_peer(mode: str, name: str, model: str, dt: str, data: str, out: str) -> None:
    """Runs in a process of its own, so that thread pools and affinity do not leak between peers."""
    try:
        run = (peers.PEERS[mode] | peers.YARDSTICKS[mode])[name](Path(model), float(dt), np.load(data))
    except peers.Unsupported:
        print(json.dumps({"run_s": None}))
        return
    np.save(out, run())
    print(json.dumps({"run_s": best_seconds(run)}))


def race(mode: str, model: Any, dt: float, frames: Array, snn: str | None, scratch: Path) -> dict[str, float]:
    frames = frames[:1] if mode == "stream" else frames
    data, out = scratch / "input.npy", scratch / "output.npy"
    np.save(data, frames)
    checked = np.unique(np.linspace(0, len(frames) - 1, 6).astype(int))
    expected = simulate.simulate(nirgraph.load(model), frames[checked], dt, dtype=np.float32)["output"]
    commands = {
        name: [sys.executable, __file__, "--peer", mode, name, model, dt, data, out]
        for name in peers.PEERS[mode] | peers.YARDSTICKS[mode]
    }
    if snn:
        commands["snn"] = [snn, "bench", model, data, "--from", "nir", "--dt", dt, "--json", "-o", out]
        commands["snn"] += ["--stream"] if mode == "stream" else []
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if mode == "stream" else []
    row = {}
    for name, command in commands.items():
        out.unlink(missing_ok=True)
        done = subprocess.run([*pin, *map(str, command)], check=False, capture_output=True, text=True)
        if done.returncode:
            print(f"  {name} failed: {done.stderr.strip()[-300:]}", file=sys.stderr)
        elif seconds := json.loads(done.stdout)["run_s"]:
            if agrees(np.load(out)[checked], expected):
                row[name] = seconds * 1e6 / (frames.shape[0] * frames.shape[1])
            else:
                print(f"  {name} gave a wrong result on {model.stem}", file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", type=Path)
    parser.add_argument("--snn")
    parser.add_argument("--mode", choices=peers.PEERS)
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    if args.snn:
        os.environ.setdefault("SNN_OPT", str(Path(args.snn).resolve().with_name("snn-opt")))
    index = json.loads((args.workloads / "index.json").read_text())
    results: dict[str, Any] = {}
    for mode in [args.mode] if args.mode else peers.PEERS:
        leads = []
        for name in args.only or index:
            model, frames = args.workloads / f"{name}.nir", np.load(args.workloads / f"{name}.npy")
            with tempfile.TemporaryDirectory() as scratch:
                row = race(mode, model, index[name]["dt"], frames, args.snn, Path(scratch))
            line = f"{mode:6} {name:8} " + "  ".join(f"{engine} {us:.3g}" for engine, us in row.items())
            if args.snn:
                fastest = min(us for engine, us in row.items() if engine in peers.PEERS[mode])
                row["lead"] = fastest / row["snn"] if "snn" in row else 0.0
                leads.append(row["lead"])
                line += f"  | lead over the fastest peer {row['lead']:.1f}x"
            results.setdefault(mode, {})[name] = row
            print(line, flush=True)
        if leads:
            print(f"{mode}: geometric mean {np.prod(leads) ** (1 / len(leads)):.1f}x, worst {min(leads):.1f}x")
    if args.json:
        args.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        time_peer(*sys.argv[2:])
    else:
        main()
