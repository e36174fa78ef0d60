"""Print the results of race.py as Markdown tables, and draw them: chart.py RESULTS.json OUT.svg"""

import json
import statistics
import sys
from pathlib import Path

import matplotlib.pyplot as plt

Rows = dict[str, dict[str, float]]


def table(mode: str, rows: Rows) -> str:
    engines = [
        engine for engine in dict.fromkeys(engine for row in rows.values() for engine in row) if engine != "lead"
    ]
    engines.sort(key=lambda engine: engine == "snn")
    lines = [[mode, *engines, "lead"], ["---", *["---:"] * (len(engines) + 1)]]
    for name, row in rows.items():
        times = [f"{float(f'{row[engine]:.3g}'):g}" if engine in row else "" for engine in engines]
        lines.append([name, *times, f"**{row['lead']:.1f}x**"])
    mean = statistics.geometric_mean(row["lead"] for row in rows.values())
    lines.append(["geometric mean", *[""] * len(engines), f"**{mean:.1f}x**"])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def draw(results: dict[str, Rows], path: str) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "chart"}
    figure, panels = plt.subplots(1, len(results), figsize=(9, 3), sharex=True, squeeze=False, layout="constrained")
    for panel, (mode, rows) in zip(panels[0], results.items(), strict=True):
        bars = panel.barh(list(rows), [row["lead"] - 1 for row in rows.values()], left=1, color="#332288")
        panel.bar_label(bars, [f"{row['lead']:.1f}x" for row in rows.values()], padding=3)
        panel.set(title=mode, xscale="log", xlim=(1, 400), xlabel="times as fast as the fastest peer")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    measured = json.loads(Path(sys.argv[1]).read_text())
    print(*(table(mode, rows) for mode, rows in measured.items()), sep="\n")
    draw(measured, sys.argv[2])
