"""Times toy programs beside their C twins: how fast they run, and how fast they compile.

Usage: toy.py TOYC CLANG [run] [compile]
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Twins = list[tuple[str, str]]


def best(command: list[str], runs: int) -> tuple[float, bytes]:
    """The shortest of several runs, and the output. Each program reads one number."""
    times, output = [], b""
    for _ in range(runs):
        start = time.perf_counter()
        output = subprocess.run(command, input=b"1000", stdout=subprocess.PIPE, check=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), output


def statement(rng: random.Random) -> tuple[str, str]:
    """One line over the variables v0 to v7 and the array a, in toy and in C."""
    x, y, z = (f"v{rng.randrange(8)}" for _ in range(3))
    k = rng.randrange(3, 999)
    return rng.choices(
        [
            (f"{x} = {y} * {k} + {z};",) * 2,
            (f"{x} = {x} - {y} / {k};",) * 2,
            (f"a[{y} AND 15] = {x} + a[{k % 16}];", f"a[{y} & 15] = {x} + a[{k % 16}];"),
            (f"IF ({y} < {z}) {{ {x} = {x} + {k}; }};", f"if ({y} < {z}) {{ {x} = {x} + {k}; }}"),
            (f"FOR (INT32 i : (0, n)) {{ {x} = {x} * 3 + i; }};", f"for (int i = 0; i < n; i++) {x} = {x} * 3 + i;"),
            (f"PRINT {x};", f'printf("%ld\\n", {x});'),
        ],
        weights=[8, 3, 2, 3, 1, 3],
    )[0]


def body(rng: random.Random, lines: int) -> Twins:
    variables = [(f"INT64 v{i} = n + {i};", f"long v{i} = (long)n + {i};") for i in range(8)]
    return [*variables, ("INT64 a[16];", "long a[16] = {0};"), *(statement(rng) for _ in range(lines - 9))]


def main_program(lines: Twins) -> Twins:
    return [("INT32 n; GET n;", 'int main(void) { int n; if (scanf("%d", &n) != 1) return 1;'), *lines, ("", "}")]


def one_function(lines: int) -> Twins:
    return main_program(body(random.Random(lines), lines))


def many_functions(lines: int) -> Twins:
    rng, text, calls = random.Random(lines), [], []
    for index in range(lines // 50):
        text += [(f"FUNCTION f{index}(INT32 n) : INT64 {{", f"static long f{index}(int n) {{"), *body(rng, 46)]
        text += [("RETURN v0 + a[3]; };", "return v0 + a[3]; }")]
        calls += [(f"PRINT CALL f{index}({n});", f'printf("%ld\\n", f{index}({n}));') for n in ["n", "n / 2"]]
    return text + main_program(calls)


def race(name: str, toy: Path, c: Path, folder: Path, what: str, runs: int) -> float:
    toyc, clang = sys.argv[1:3]
    ours, theirs = str(folder / "ours"), str(folder / "theirs")
    # Overflow in the generated programs must wrap, as it does in toy.
    flags = ["-fwrapv", "-w"] if what == "compile" else []
    compilers = [[toyc, str(toy), "-o", ours], [clang, "-O2", *flags, str(c), "-lm", "-o", theirs]]
    compiled = [best(command, runs if what == "compile" else 1)[0] for command in compilers]
    ran = [best([program], runs if what == "run" else 1) for program in [ours, theirs]]
    assert ran[0][1] == ran[1][1], f"{name}: the twins print different things"
    mine, other = compiled if what == "compile" else [seconds for seconds, _ in ran]
    print(f"{what:8}{name:28} toy {mine:7.3f} s   C {other:7.3f} s   {mine / other:.2f}x", flush=True)
    return mine


def main() -> None:
    wanted = sys.argv[3:] or ["run", "compile"]
    shapes: list[Callable[[int], Twins]] = [many_functions, one_function]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for toy in sorted(Path(__file__).with_name("toy").glob("*.toy")) if "run" in wanted else []:
            race(toy.stem, toy, toy.with_suffix(".c"), folder, "run", 5)
        toy, c = folder / "long.toy", folder / "long.c"
        for shape in shapes if "compile" in wanted else []:
            toy_lines, c_lines = zip(*shape(10_000), strict=True)
            toy.write_text("\n".join(toy_lines))
            c.write_text("\n".join(["#include <stdio.h>", *c_lines]))
            short = race(f"{shape.__name__}, 10,000", toy, c, folder, "compile", 3)
            toy.write_text("\n".join(line for line, _ in shape(100_000)))
            long, _ = best([sys.argv[1], str(toy), "-o", str(folder / "ours")], 1)
            print(f"{'':8}{'and 100,000':28} toy {long:7.3f} s   {long / short:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
