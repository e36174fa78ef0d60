"""Run with: lit --param binaries=target/debug tests"""

import os
import platform
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
binaries = Path(lit_config.params.get("binaries", root / "target/debug")).resolve()
llvm = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"))

config.name = "mlir-bridge"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".toy"]
config.excludes = ["cases", "bridge", "generator"]
config.test_exec_root = str(binaries / "lit")
config.environment["PATH"] = os.pathsep.join([str(binaries), str(llvm / "bin"), os.environ["PATH"]])
config.environment |= {name: os.environ[name] for name in ["HOME", "RUSTUP_HOME", "CARGO_HOME"] if name in os.environ}
for name, folder in [("digits", "examples/digits"), ("firmware", "examples/firmware"), ("cases", "tests/cases")]:
    config.substitutions.append((f"%{{{name}}}", str(root / folder)))
config.substitutions.append(("%{toy}", str(root / "examples/toy")))
config.substitutions.append(("%{binaries}", str(binaries)))
config.substitutions.append(("%{snn}", str(binaries / "snn")))
if platform.machine() == "x86_64":
    config.available_features.add("x86")
