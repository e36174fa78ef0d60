"""The example that the README opens with."""

import re

import torch
from support import ROOT


def test_the_example_gives_snntorchs_spikes():
    language, code = re.search(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL).groups()
    assert language == "python"
    torch.manual_seed(0)
    names = {}
    exec(compile(code, "README.md", "exec"), names)  # noqa: S102
    found, expected = names["spikes"], names["evaluate"](names["x"])
    assert found.shape == expected.shape and expected.sum() > 1000
    # Now and then a voltage is within rounding of its threshold, and that sample goes its own way.
    assert (found == expected).flatten(1).all(1).float().mean() > 0.95
