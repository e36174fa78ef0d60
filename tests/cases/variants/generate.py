#!/usr/bin/env python3
"""Export networks with each framework's other options, and record the framework's own output.

Needs the six frameworks, in the versions of docs/exporting.md. A case with "identify" also has
`snn identify` find its flags.
"""

import json
from pathlib import Path

import nir
import numpy as np
import torch
from torch import nn

FOLDER = Path(__file__).parent
CASES = []
SAMPLES, STEPS = 2, 40


def spikes(*shape):
    return torch.from_numpy((np.random.default_rng(0).random((SAMPLES, STEPS, *shape)) < 0.4).astype("f4"))


FLAT, IMAGES = spikes(8), spikes(2, 7, 6)


def save(name, graph, given, output, flags="", **extra):
    # Norse and Sinabs leave these shapes empty, and this release of nir cannot write that.
    for node in graph.nodes.values():
        if isinstance(node, nir.Conv2d) and node.input_shape is None:
            node.input_shape = IMAGES.shape[-2:]
        if isinstance(node, nir.Flatten) and node.input_type["input"] is None:
            node.input_type = {"input": np.zeros(3, int)}
    nir.write(FOLDER / f"{name}.nir", graph, compression=None)
    case = {"model": f"{name}.nir", "flags": f"--from {name.split('_')[0]} {flags}".strip()}
    if "error" not in extra:
        output = np.asarray(output.detach() if torch.is_tensor(output) else output, "f4")
        assert output.std() > 0.1, f"{name} is all but constant"
        np.savez_compressed(FOLDER / f"{name}.npz", input=np.asarray(given, "u1"), output=output)
        case["data"] = f"{name}.npz"
    CASES.append(case | extra)


def linear(inputs, outputs, scale=2.0):
    layer = nn.Linear(inputs, outputs)
    layer.weight.data = scale * (layer.weight.data + 0.2 / inputs)
    return layer


def stepwise(step, given):
    return torch.stack([step(frame) for frame in given.unbind(1)], dim=1)


def record_snntorch():
    import snntorch as snn
    from snntorch.export_nir import export_to_nir

    def neurons(kind, size, **options):
        each = torch.ones(size)
        if "Synaptic" in kind.__name__:
            options["alpha"] = 0.6 * each
        if kind.__name__.startswith("R") and options.get("all_to_all", True):
            options["linear_features"] = size
        return kind(beta=0.85 * each, threshold=0.7 * each, init_hidden=True, **options)

    def record(name, network, flags="", given=FLAT, example=None, **extra):
        output = stepwise(network, given)
        example = torch.zeros(given.shape[2:]) if example is None else example
        save(f"snntorch_{name}", export_to_nir(network, example), given, output, flags, **extra)

    zero, none, at_once = {"reset_mechanism": "zero"}, {"reset_mechanism": "none"}, {"reset_delay": False}
    layers = [neurons(snn.Leaky, 10, **zero), linear(10, 9), neurons(snn.Synaptic, 9, **at_once), linear(9, 6, 0.7)]
    network = nn.Sequential(linear(8, 10), *layers, neurons(snn.Leaky, 6, **none))
    record("three_resets", network, "--reset 1=zero --no-reset-delay=3 --reset 5=none", identify=True)
    layers = [neurons(snn.RLeaky, 10, **zero, **at_once), linear(10, 6), neurons(snn.RSynaptic, 6, **zero)]
    record("cells", nn.Sequential(linear(8, 10), *layers), "--reset zero --no-reset-delay=1", identify=True)
    record("cell_first", nn.Sequential(neurons(snn.RSynaptic, 8), linear(8, 6)))
    first = neurons(snn.RLeaky, 8, all_to_all=False, V=-0.3 * torch.ones(8))
    record("one_to_one_first", nn.Sequential(first, linear(8, 6), neurons(snn.Leaky, 6)))

    class Model(nn.Module):
        def __init__(self, forward):
            super().__init__()
            self.fc1, self.lif1 = linear(8, 6), neurons(snn.Leaky, 6)
            self.fc2, self.lif2 = linear(6, 6), neurons(snn.Leaky, 6)
            self.step = forward

        def forward(self, x):
            return self.step(self, x)

    record("arithmetic", Model(lambda m, x: m.lif2(m.fc2(m.lif1(m.fc1(x)) * 2 - 1))), error="cut off from the input")
    heads = Model(lambda m, x: m.lif1(h := m.fc1(x)) - m.lif2(h))
    record("two_heads", heads, error="how the model combined them")


def record_norse():
    # Norse 1.1 imports only where PyTorch has TorchScript, but does not need it to compile anything.
    if not hasattr(torch.jit, "script"):
        torch.jit.script = lambda function: function
    import norse.torch as norse
    from norse.torch.functional.reset import reset_subtract

    def record(name, layers, flags, given=FLAT, **extra):
        network, state = norse.SequentialState(*layers), None

        def step(frame):
            nonlocal state
            output, state = network(frame, state)
            return output

        save(f"norse_{name}", norse.to_nir(network, given[:, 0]), given, stepwise(step, given), flags, **extra)

    one = torch.ones(6)
    leaking = {"tau_mem_inv": 150 * one, "v_leak": torch.linspace(-0.1, 0.25, 6)}
    firing = leaking | {"v_th": 0.3 * one, "v_reset": 0 * one}
    cuba = norse.LIFCell(norse.LIFParameters(tau_syn_inv=200 * one, **firing), dt=2e-3)
    readout = norse.LIBoxCell(norse.LIBoxParameters(**leaking), dt=2e-3)
    record("v_leak_readout", [linear(8, 6), cuba, linear(6, 6), readout], "--dt 2e-6")
    box = norse.LIFBoxCell(norse.LIFBoxParameters(**firing, reset_method=reset_subtract))
    record("subtract", [linear(8, 6), box], "--dt 1e-6 --reset subtract", identify=True)
    iaf = norse.IAFCell(norse.IAFParameters(v_th=one, v_reset=-0.5 * one))
    record("v_reset", [linear(8, 6), iaf], "--v-reset=-0.5")
    one = torch.ones(3, 5, 4)
    box = norse.LIFBoxCell(norse.LIFBoxParameters(400 * one, 0.05 * one, 0.1 * one, 0 * one))
    record("batch_of_images", [nn.Conv2d(2, 3, 3), box], "--dt 1e-6", IMAGES)


def record_sinabs():
    import sinabs
    import sinabs.layers as sl
    from sinabs.activation import MaxSpike, MembraneReset, SingleSpike

    def record(name, layers, flags="", **extra):
        network = nn.Sequential(*layers)
        output = network(FLAT)
        save(f"sinabs_{name}", sinabs.to_nir(network, FLAT), FLAT, output, flags, **extra)

    single = sl.IAF(spike_fn=SingleSpike, min_v_mem=-1.0)
    few = sl.LIF(4.0, spike_fn=MaxSpike(2), norm_input=False)
    flags = "--max-spikes 1=1 --v-min 1=-1 --max-spikes 3=2 --norm-input false"
    record("layer_by_layer", [linear(8, 10, 4), single, linear(10, 6, 4), few], flags, identify=True)
    zeroing = sl.LIF(3.0, spike_threshold=torch.tensor(0.4), reset_fn=MembraneReset())
    layers = [linear(8, 10, 4), zeroing, linear(10, 6), sl.ExpLeak(5.0, norm_input=True)]
    record("normalised_readout", layers, "--reset zero --norm-input true", identify=True)
    record("floored_expleak", [linear(8, 6), sl.ExpLeak(5.0, min_v_mem=-0.5)], "--v-min=-0.5", identify=True)
    layers = [linear(8, 10), sl.IAF(min_v_mem=-1.0), linear(10, 6), sl.ExpLeak(5.0)]
    record("floor_before_readout", layers, "--v-min=-1", identify=True)

    def converted(name, flags, **options):
        layers = [nn.Conv2d(2, 3, 3), nn.ReLU(), nn.Flatten(), linear(60, 6, 6), nn.ReLU()]
        network = sinabs.from_model(nn.Sequential(*layers), batch_size=SAMPLES, **options)
        frames = IMAGES.flatten(0, 1)
        output = network(frames).unflatten(0, (SAMPLES, STEPS))
        save(f"sinabs_{name}", sinabs.to_nir(network, frames), IMAGES, output, flags, identify=True)

    unlimited, few = sl.LIF(4.0, norm_input=False), sl.LIF(4.0, spike_fn=MaxSpike(3), norm_input=False)
    layers = [linear(8, 10, 12), unlimited, linear(10, 6), few]
    record("limit_on_last", layers, "--max-spikes 3=3 --norm-input false", identify=True)
    converted("from_model", "")
    converted("from_model_no_floor", "--v-min=-inf", min_v_mem=None)
    layers = [sl.FlattenTime(), nn.Conv2d(2, 3, 3), sl.IAFSqueeze(batch_size=SAMPLES)]
    network = nn.Sequential(*layers)
    output = network(IMAGES).unflatten(0, (SAMPLES, STEPS))
    save("sinabs_flatten_time", sinabs.to_nir(network, IMAGES), IMAGES, output)


def record_rockpool():
    from rockpool.nn.combinators import Sequential
    from rockpool.nn.modules import ExpSynTorch, LIFTorch, LinearTorch, to_nir
    from rockpool.nn.modules.torch.lif_neuron_torch import LIFNeuronTorch
    from rockpool.parameters import Constant

    def record(name, layers, flags="", **extra):
        network = Sequential(*layers)
        output, _, _ = network(FLAT)
        save(f"rockpool_{name}", to_nir(network, FLAT), FLAT, output, flags, **extra)

    first, second = LIFTorch(10, max_spikes_per_dt=1), LIFTorch(6, max_spikes_per_dt=7, threshold=2.0)
    layers = [LinearTorch((8, 10)), first, LinearTorch((10, 6)), second]
    record("max_spikes", layers, "--max-spikes 1_LIFTorch=1 --max-spikes 3_LIFTorch=7", identify=True)
    plain = LIFNeuronTorch(10, tau_mem=torch.linspace(0.002, 0.05, 10), dt=1 / 300)
    record("a_step_each", [LinearTorch((8, 10)), plain, LinearTorch((10, 6)), ExpSynTorch(6, Constant(0.01), dt=2e-3)])
    record("bitshifts", [LinearTorch((8, 6)), LIFTorch(6, leak_mode="bitshifts", threshold=0.3, dt=5e-3)])
    record("neurons_first", [LIFTorch(8, tau_syn=0.003), LinearTorch((8, 6))])
    record("w_rec", [LinearTorch((8, 6)), LIFTorch(6, has_rec=True, tau_syn=0.002)], lost=True)


def record_spikingjelly():
    from spikingjelly.activation_based import functional, layer, neuron
    from spikingjelly.activation_based.nir_exchange import export_to_nir

    def record(name, layers, dt, flags="", given=FLAT):
        network = nn.Sequential(*layers)
        output = stepwise(network, given)
        functional.reset_net(network)
        save(f"spikingjelly_{name}", export_to_nir(network, given[:, 0], dt=dt), given, output, flags)

    decaying = neuron.LIFNode(3.0, v_threshold=0.2, v_reset=-0.3)
    learned = neuron.ParametricLIFNode(4.0, decay_input=False, v_reset=0.25)
    record("step_from_one_layer", [linear(8, 10, 4), decaying, linear(10, 6), learned], 1e-3)
    record("cuba", [linear(8, 6), neuron.CUBALIFNode(v_reset=-0.4)], 5e-3)
    record("step_not_in_file", [linear(8, 6, 4), neuron.LIFNode(3.0, v_threshold=0.4)], 1e-3, "--dt 1e-3")
    layers = [layer.Conv2d(2, 3, 3), neuron.IFNode(v_reset=0.5), layer.AvgPool2d(2, padding=1), layer.Flatten()]
    record("images", [*layers, linear(27, 6, 6), neuron.IFNode()], 1.0, given=IMAGES)


def record_spyx():
    import spyx.nir
    import spyx.nn as snn
    from flax import nnx

    rngs = nnx.Rngs(0)

    def record(name, layers, given=FLAT, dt=1, stated_output=None, **extra):
        network, given = snn.Sequential(*layers), given.numpy()
        output, _ = snn.run(network, np.moveaxis(given, 2, -1), batch_major=True)
        output = np.moveaxis(np.asarray(output), -1, 2)
        shapes = {"input": np.array(given.shape[2:])}, {"output": np.array(stated_output or output.shape[2:])}
        save(f"spyx_{name}", spyx.nir.to_nir(network, *shapes, dt=dt), given, output, **extra)

    def dense(inputs, outputs):
        return nnx.Linear(inputs, outputs, rngs=rngs)

    def conv(kernel, **options):
        return nnx.Conv(2, 3, kernel, rngs=rngs, **options)

    cells = [snn.RCuBaLIF((10,), rngs=rngs), dense(10, 6), snn.RIF((6,), rngs=rngs)]
    record("cells", [dense(8, 10), *cells])
    record("cell_first", [snn.RLIF((8,), rngs=rngs), dense(8, 6), snn.IF((6,))])
    record("dt", [dense(8, 10), snn.CuBaLIF((10,), rngs=rngs), dense(10, 6), snn.PSU_LIF((6,), rngs=rngs)], dt=1e-3)
    layers = [conv((3, 3)), snn.SumPool((2, 3), (2, 2), "SAME"), snn.Flatten(), snn.LIF((36,), rngs=rngs)]
    record("neurons_after_flatten", [*layers, dense(36, 6), snn.IF((6,))], IMAGES)
    layers = [conv((4, 3), strides=(2, 3)), snn.LIF((4, 2, 3), beta=0.8, rngs=rngs)]
    record("strides", layers, IMAGES, stated_output=(3, 7, 6))
    record("flatten_last", [conv((3, 3)), snn.IF((7, 6, 3)), snn.Flatten()], IMAGES, error="channels last")
    record("flatten_first", [snn.Flatten(), dense(84, 6), snn.IF((6,))], IMAGES, error="flat input")
    layers = [dense(8, 10), snn.ALIF((10,), rngs=rngs), dense(10, 6), snn.IF((6,))]
    record("alif", layers, error="lost a layer")


if __name__ == "__main__":
    for record in record_snntorch, record_norse, record_sinabs, record_rockpool, record_spikingjelly, record_spyx:
        torch.manual_seed(0)
        record()
    (FOLDER / "cases.json").write_text("[\n " + ",\n ".join(map(json.dumps, CASES)) + "\n]\n")
