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
config.suffixes = [".mlir", ".test"]
config.test_exec_root = str(binaries / "lit")
config.environment["PATH"] = os.pathsep.join([str(binaries), str(llvm / "bin"), os.environ["PATH"]])
config.substitutions += [("%{digits}", str(root / "examples/digits")), ("%{cases}", str(root / "tests/cases"))]
if platform.machine() == "x86_64":
    config.available_features.add("x86")
