"""Threads, forks, signals, clusters, and other libraries in the same process."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from support import EXPECTED, ROOT, SPIKES, digits, python, script, summing

import mlir_snn

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one core")

# A model with only a final result, and an input for it that takes no memory, but days to run.
ENDLESS = """
        import numpy as np, pathlib, support, tempfile
        with tempfile.TemporaryDirectory() as folder:
            model = support.summing(pathlib.Path(folder))
        def run(samples, steps=1 << 45):
            return model.record(np.broadcast_to(np.uint8(0), (samples, steps, 2, 3)), "total")
        run(2, 1)
"""


def test_threads_share_a_model_from_its_first_call():
    model = digits()
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(model, [SPIKES[first : first + 9] for first in range(0, 360, 9)] * 5)
    assert_array_equal(np.concatenate(list(found)), np.concatenate([EXPECTED] * 5))


def test_threads_take_turns_at_a_simulation(tmp_path):
    simulation = summing(tmp_path).start()
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda _: simulation.step(np.ones((2, 3)))["total"][0, 0], range(1000))
    assert sorted(totals) == list(range(1, 1001))


@pytest.mark.parametrize("samples", [1, 2])
def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(samples):
    assert "0.0" in script(f"""{ENDLESS}
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            run({samples})
        except KeyboardInterrupt:
            print(run(2, 3)["total"].sum())
    """)


def test_a_short_call_does_not_wait_for_a_long_one_and_nor_does_the_exit():
    assert "354" in script(f"""{ENDLESS}
        import threading, time
        threading.Thread(target=run, args=(64,), daemon=True).start()
        time.sleep(0.2)
        print((support.digits()(support.SPIKES).sum(1).argmax(1) == np.load(support.DIGITS / "labels.npy")).sum())
    """)


class Outputs(torch.utils.data.Dataset):
    def __init__(self, model):
        self.model = model

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.model(SPIKES[90 * index :][:90])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("is_warm", [True, False])
def test_data_loader_workers_after_a_fork(is_warm):
    model, finished = digits(), threading.Event()
    if is_warm:
        model(SPIKES)

    def compile_and_run():
        while not finished.is_set():
            digits()(SPIKES)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(compile_and_run)
        try:
            loader = torch.utils.data.DataLoader(
                Outputs(model), None, num_workers=2, multiprocessing_context="fork", timeout=120
            )
            assert_array_equal(torch.cat(list(loader)), EXPECTED)
        finally:
            finished.set()
        busy.result()


@needs_two_cores
def test_helper_threads_follow_the_affinity():
    found = script("""
        import os, pathlib, time, support
        def helpers(wanted):
            # Threads take a moment to start and to end.
            for _ in range(500):
                names = [file.read_text() for file in pathlib.Path("/proc/self/task").glob("*/comm")]
                if (count := sum(name.startswith("mlir-snn") for name in names)) == wanted:
                    break
                time.sleep(0.02)
            return count
        model, cores = support.digits(), sorted(os.sched_getaffinity(0))
        for allowed, samples, wanted in (2, 1, 0), (2, 360, 1), (1, 360, 0):
            os.sched_setaffinity(0, cores[:allowed])
            model(support.SPIKES[:samples])
            print(helpers(wanted))
    """)
    assert found.split() == ["0", "1", "0"]


def test_a_dask_cluster():
    assert "354 of 360" in python(ROOT / "examples/python/cluster.py").stdout


def test_importing_it_imports_no_framework():
    assert script("import sys, mlir_snn; print({'torch', 'nir', 'h5py'} & set(sys.modules))").strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads an ELF file")
def test_the_native_module_shares_no_llvm_and_needs_only_the_c_and_cxx_libraries():
    def read(*command):
        return subprocess.check_output([*command, mlir_snn._native.__file__], text=True).splitlines()

    assert [line.split()[-1] for line in read("nm", "--dynamic", "--defined-only")] == ["PyInit__native"]
    assert not [line for line in read("nm", "--dynamic", "--undefined-only") if "llvm" in line.lower()]
    needed = {line.split()[-1].split(".")[0] for line in read("objdump", "--private-headers") if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm", "libgcc_s", "libstdc++"}
