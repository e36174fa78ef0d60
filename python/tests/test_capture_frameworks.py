"""Every neuron class of the four frameworks, each between two layers of synapses."""

import pytest
import sinabs
import sinabs.activation as sa
import sinabs.layers as sl
import snntorch as snn
import torch
from snntorch import utils
from snntorch.functional import quant
from spikingjelly.activation_based import functional, layer, neuron, rnn
from torch import nn
from torch_support import batch_first, captured, norse, seeded, still, time_first  # noqa: F401

import mlir_snn

SIZE, STEPS = 8, 12


def synapses(gain=4.0, outputs=SIZE):
    linear = nn.Linear(SIZE, outputs)
    linear.weight.uniform_(-0.15, 0.3).mul_(gain)
    return linear


def cases(table):
    return pytest.mark.parametrize("make", table.values(), ids=table.keys())


def first(value):
    return value[0] if isinstance(value, tuple) else value


SNNTORCH_CELLS = {
    "Leaky": lambda **k: snn.Leaky(0.9, **k),
    "Leaky-zero": lambda **k: snn.Leaky(0.9, reset_mechanism="zero", reset_delay=False, **k),
    "Leaky-none": lambda **k: snn.Leaky(0.5, threshold=3.0, reset_mechanism="none", **k),
    "Leaky-learned": lambda **k: snn.Leaky(torch.rand(SIZE), torch.rand(SIZE) + 1, graded_spikes_factor=0.7, **k),
    "Leaky-inhibition": lambda **k: snn.Leaky(0.9, inhibition=True, **k),
    "Leaky-quantized": lambda **k: snn.Leaky(0.9, state_quant=quant.state_quant(num_bits=4), **k),
    "Lapicque": lambda **k: snn.Lapicque(0.6, **k),
    "Synaptic": lambda **k: snn.Synaptic(0.3, 0.5, threshold=3.0, **k),
    "Alpha": lambda **k: snn.Alpha(0.7, 0.5, **k),
    "RLeaky": lambda **k: snn.RLeaky(0.9, linear_features=SIZE, **k),
    "RLeaky-one-to-one": lambda **k: snn.RLeaky(0.9, all_to_all=False, V=-0.5, **k),
    "RSynaptic": lambda **k: snn.RSynaptic(0.3, 0.5, threshold=3.0, linear_features=SIZE, **k),
    "SLSTM": lambda **k: snn.SLSTM(SIZE, SIZE, threshold=0.05, reset_mechanism="subtract", **k),
}


@cases(SNNTORCH_CELLS)
def test_snntorch_with_hidden_state(make):
    net = nn.Sequential(synapses(), make(init_hidden=True), synapses(), make(init_hidden=True, output=True))

    def function(x):
        net[1].reset_mem(), net[3].reset_mem()
        return torch.stack([net(frame)[0] for frame in x])

    assert captured(function, time_first(SIZE), 0).steps is None


@cases(SNNTORCH_CELLS)
def test_snntorch_with_explicit_state_and_a_constant_input(make):
    net = nn.ModuleList([synapses(), make()])

    def function(x):
        state, record = net[1].reset_mem(), []
        state = state if isinstance(state, tuple) else (state,)
        for _ in range(STEPS):
            fired, *state = net[1](net[0](x), *state)
            record.append((fired, state[-1]))
        return tuple(torch.stack(each) for each in zip(*record, strict=True))

    assert captured(function, still(SIZE), None).steps == STEPS


def test_snntorch_delta_leaky():
    net = nn.ModuleList([synapses(), snn.DeltaLeaky(beta=0.8, delta_threshold=0.5)])

    def function(x):
        state, record = (None, None), []
        for frame in x:
            fired, state = net[1](net[0](frame), state)
            record.append(fired)
        return torch.stack(record)

    captured(function, time_first(SIZE), 0)


@cases(
    {
        "SConv2dLSTM": lambda: snn.SConv2dLSTM(2, 3, 3, threshold=0.02, max_pool=2, init_hidden=True),
        "RLeaky": lambda: snn.RLeaky(0.8, conv2d_channels=2, kernel_size=3, init_hidden=True),
    }
)
def test_snntorch_on_feature_maps(make):
    net = nn.Sequential(make())

    def function(x):
        utils.reset(net)
        return torch.stack([net(frame) for frame in x])

    captured(function, time_first(2, 6, 6), 0)


@cases(
    {
        "LeakyParallel": lambda: snn.LeakyParallel(SIZE, SIZE, beta=0.8),
        "StateLeaky": lambda: snn.StateLeaky(0.7, SIZE, threshold=3.0),
        "LinearLeaky": lambda: snn.LinearLeaky(0.7, SIZE, SIZE),
        "AssociativeLeaky": lambda: snn.AssociativeLeaky(SIZE, 3, 3, 9),
        "GradedSpikes": lambda: nn.Sequential(nn.Unflatten(2, (SIZE, 1)), snn.GradedSpikes(SIZE, 0.5)),
    }
)
def test_snntorch_over_all_steps(make):
    net = nn.Sequential(synapses(), make())
    captured(net, time_first(SIZE), 0)


def few_spikes():
    halves = [2.0 / 2**step for step in range(STEPS)]
    return neuron.FewSpikeTable(halves, halves, halves)


def positive(neurons):
    neurons.weight.abs_()
    return neurons


def trained(module):
    for parameter in module.parameters():
        parameter.add_(0.1 * torch.rand_like(parameter))
    return module


def flexible(x, v):
    h = 0.5 * v + x
    fired = (h >= 1).float()
    return fired, h * (1 - fired)


SPIKINGJELLY = {
    name: getattr(neuron, name)
    for name in [
        "SimpleIFNode",
        "IFNode",
        "HalfThresholdIFNode",
        "ActivationAwareIFNode",
        "ILIFNode",
        "LIFNode",
        "ParametricLIFNode",
        "IzhikevichNode",
        "QIFNode",
        "EIFNode",
        "RAFNode",
        "TernaryIFNode",
        "TernaryLIFNode",
        "KLIFNode",
        "ComplementaryLIFNode",
        "CUBALIFNode",
        "OTTTLIFNode",
        "SLTTLIFNode",
        "NonSpikingIFNode",
        "NonSpikingLIFNode",
    ]
} | {
    "LIFNode-soft": lambda: neuron.LIFNode(tau=3.0, v_reset=None, decay_input=False),
    "LIFNode-rest": lambda: neuron.LIFNode(v_reset=-0.3),
    "SimpleLIFNode": lambda: neuron.SimpleLIFNode(2.0, True),
    "LIAFNode": lambda: neuron.LIAFNode(torch.relu, True),
    "STBIFNode": lambda: neuron.STBIFNode(torch.tensor(0.5), 8),
    "GatedLIFNode": lambda: nn.Sequential(nn.Unflatten(2, (2, 2, 2)), neuron.GatedLIFNode(STEPS)),
    "MPBNLIFNode": lambda: neuron.MPBNLIFNode(out_features=SIZE),
    "PSN": lambda: positive(neuron.PSN(STEPS)),
    "MaskedPSN": lambda: positive(neuron.MaskedPSN(3, STEPS, lambda_init=1.0)),
    "SlidingPSN": lambda: neuron.SlidingPSN(3),
    "DSRIFNode": lambda: neuron.DSRIFNode(STEPS),
    "DSRLIFNode": lambda: neuron.DSRLIFNode(STEPS),
    "ILCIFNode": lambda: neuron.ILCIFNode(2, SIZE // 2),
    "ILCLIFNode": lambda: neuron.ILCLIFNode(2, SIZE // 2),
    "ILCCUBALIFNode": lambda: neuron.ILCCUBALIFNode(2, SIZE // 2),
    "NoisyCUBALIFNode": lambda: neuron.NoisyCUBALIFNode(SIZE, is_training=False),
    "NoisyILCCUBALIFNode": lambda: neuron.NoisyILCCUBALIFNode(2, SIZE // 2, is_training=False),
    "NoisyNonSpikingIFNode": lambda: neuron.NoisyNonSpikingIFNode(SIZE, is_training=False),
    "FlexSN": lambda: neuron.FlexSN(flexible, 1),
    "FewSpikeNode": lambda: neuron.FewSpikeNode(few_spikes()),
    "HGNode": lambda: neuron.HGNode([few_spikes(), few_spikes()], [1.0]),
    "OutlierAwareThresholdNode": lambda: neuron.OutlierAwareThresholdNode(few_spikes(), few_spikes(), 1.0),
    "SynapseFilter": lambda: layer.SynapseFilter(3.0),
    "Delay": lambda: layer.Delay(3),
    "ElementWiseRecurrentContainer": lambda: layer.ElementWiseRecurrentContainer(neuron.IFNode(), torch.sub),
    "LinearRecurrentContainer": lambda: layer.LinearRecurrentContainer(neuron.IFNode(), SIZE, SIZE),
    "BatchNormThroughTime1d": lambda: layer.BatchNormThroughTime1d(STEPS, SIZE),
    "TemporalEffectiveBatchNorm1d": lambda: layer.TemporalEffectiveBatchNorm1d(STEPS, SIZE),
    "SpikingLSTM": lambda: rnn.SpikingLSTM(SIZE, SIZE, 2),
    "SpikingGRU": lambda: rnn.SpikingGRU(SIZE, SIZE, 2),
    "SpikingVanillaRNN": lambda: rnn.SpikingVanillaRNN(SIZE, SIZE, 2),
}


# With a time axis, these are refused. With a constant input they are taken.
NOT_STEPWISE = dict.fromkeys(
    ["PSN", "FewSpikeNode", "HGNode", "OutlierAwareThresholdNode"], "looks ahead"
) | dict.fromkeys(
    ["MaskedPSN", "GatedLIFNode", "BatchNormThroughTime1d", "TemporalEffectiveBatchNorm1d"], "steps differ"
)


@pytest.mark.parametrize("name", SPIKINGJELLY)
@pytest.mark.parametrize("time_axis", [0, None])
def test_spikingjelly(name, time_axis):
    net = nn.Sequential(synapses(), trained(SPIKINGJELLY[name]())).eval()
    is_stepped = getattr(net[1], "step_mode", "m") == "s" and (
        time_axis is None or isinstance(net[1], neuron.OTTTLIFNode | neuron.SLTTLIFNode)
    )
    if not is_stepped:
        functional.set_step_mode(net, "m")

    def function(x):
        functional.reset_net(net)
        x = x if time_axis == 0 else x.repeat(STEPS, 1, 1)
        return torch.stack([first(net(frame)) for frame in x]) if is_stepped else first(net(x))

    if time_axis == 0 and name in NOT_STEPWISE:
        with pytest.raises(mlir_snn.CaptureError, match=NOT_STEPWISE[name]):
            captured(function, time_first(SIZE), 0)
    else:
        captured(function, still(SIZE) if time_axis is None else time_first(SIZE), time_axis)


def izhikevich():
    from norse.torch.functional.izhikevich import tonic_spiking

    return tonic_spiking


NORSE_CELLS = (
    {
        name: getattr(norse, name)
        for name in [
            "IAFCell",
            "LICell",
            "LIBoxCell",
            "LIFCell",
            "LIFAdExCell",
            "LIFBoxCell",
            "LIFExCell",
            "LIFRefracCell",
            "LSNNCell",
            "LIFAdExRefracCell",
        ]
    }
    | {
        name: lambda name=name: getattr(norse, name)(SIZE, SIZE)
        for name in [
            "LILinearCell",
            "LIFRecurrentCell",
            "LIFAdExRecurrentCell",
            "LIFExRecurrentCell",
            "LIFRefracRecurrentCell",
            "LSNNRecurrentCell",
            "LIFAdExRefracRecurrentCell",
        ]
    }
    | {
        "LIFMCRecurrentCell": lambda: norse.LIFMCRecurrentCell(SIZE, SIZE),
        "LIFMCRefracRecurrentCell": lambda: norse.LIFMCRefracRecurrentCell(SIZE, SIZE),
        "IzhikevichCell": lambda: norse.IzhikevichCell(izhikevich()),
        "IzhikevichRecurrentCell": lambda: norse.IzhikevichRecurrentCell(SIZE, SIZE, izhikevich()),
    }
)


@cases(NORSE_CELLS)
@pytest.mark.parametrize("time_axis", [0, None])
def test_norse_cells(make, time_axis):
    net = nn.ModuleList([synapses(12.0), make()])

    def function(x):
        state, record = None, []
        for frame in x if time_axis == 0 else [x] * 30:
            fired, state = net[1](net[0](frame), state)
            record.append(fired)
        return torch.stack(record)

    model = captured(function, still(SIZE) if time_axis is None else time_first(SIZE), time_axis, 30)
    assert model.steps == (30 if time_axis is None else None)


@cases(
    {name: getattr(norse, name) for name in ["IAF", "LI", "LIF", "LIFAdEx", "LIFEx", "LSNN"]}
    | {
        name: lambda name=name: getattr(norse, name)(SIZE, SIZE)
        for name in [
            "LIFRecurrent",
            "LIFAdExRecurrent",
            "LIFExRecurrent",
            "LIFRefracRecurrent",
            "LIFAdExRefracRecurrent",
            "LSNNRecurrent",
        ]
    }
    | {
        "Izhikevich": lambda: norse.Izhikevich(izhikevich()),
        "IzhikevichRecurrent": lambda: norse.IzhikevichRecurrent(SIZE, SIZE, izhikevich()),
    }
)
def test_norse_over_all_steps(make):
    net = norse.SequentialState(norse.Lift(synapses(12.0)), make(), synapses(), norse.LI())
    assert captured(lambda x: net(x)[0].mean(0), time_first(SIZE), 0, 30).steps is None


@cases(
    {
        "ConstantCurrentLIFEncoder": lambda: norse.ConstantCurrentLIFEncoder(20),
        "SpikeLatencyLIFEncoder": lambda: norse.SpikeLatencyLIFEncoder(20),
        "PopulationEncoder": lambda: norse.PopulationEncoder(5, scale=4.0),
    }
)
def test_norse_encoders(make):
    encoder = make()
    captured(lambda x: encoder(4 * x), still(SIZE), None)


@cases(
    {
        "IAF": sl.IAF,
        "IAF-single": lambda: sl.IAF(spike_fn=sa.SingleSpike, reset_fn=sa.MembraneReset(), tau_syn=3.0),
        "IAF-limited": lambda: sl.IAF(spike_fn=sa.MaxSpike(2), min_v_mem=-1.0, record_states=True),
        "IAFRecurrent": lambda: sl.IAFRecurrent(nn.Linear(SIZE, SIZE)),
        "LIF": lambda: sl.LIF(5.0, 3.0),
        "LIFRecurrent": lambda: sl.LIFRecurrent(3.0, nn.Linear(SIZE, SIZE)),
        "ALIF": lambda: sl.ALIF(3.0, 10.0),
        "ALIFRecurrent": lambda: sl.ALIFRecurrent(3.0, 10.0, nn.Linear(SIZE, SIZE)),
        "ExpLeak": lambda: sl.ExpLeak(3.0),
        "IAFSqueeze": lambda: squeezed(sl.IAFSqueeze(num_timesteps=STEPS)),
        "LIFSqueeze": lambda: squeezed(sl.LIFSqueeze(tau_mem=3.0, num_timesteps=STEPS)),
        "ExpLeakSqueeze": lambda: squeezed(sl.ExpLeakSqueeze(tau_mem=3.0, num_timesteps=STEPS)),
        "NeuromorphicReLU": sl.NeuromorphicReLU,
        "QuantizeLayer": sl.QuantizeLayer,
    }
)
def test_sinabs(make):
    net = nn.Sequential(synapses(), make()).eval()

    def function(x):
        for neurons in net.modules():
            if isinstance(neurons, sl.StatefulLayer):
                neurons.reset_states()
        return net(x)

    captured(function, batch_first(SIZE), 1)


def squeezed(neurons):
    return nn.Sequential(sl.FlattenTime(), neurons, nn.Unflatten(0, (-1, STEPS)))


@cases(
    {
        "SumPool2d": lambda: sl.SumPool2d(2),
        "Cropping2dLayer": lambda: sl.Cropping2dLayer(((1, 1), (0, 2))),
        "ChannelShift": lambda: sl.ChannelShift(2, -3),
    }
)
def test_sinabs_on_feature_maps(make):
    net = squeezed(make())
    captured(net, batch_first(2, 6, 6), 1)


def test_sinabs_spiking_max_pool():
    """It takes one sample's steps, so it runs once for each."""
    pool = sl.SpikingMaxPooling2dLayer(2)
    captured(lambda x: torch.stack([pool(sample) for sample in x]), batch_first(2, 6, 6), 1)


def test_sinabs_built_for_one_batch_size():
    neurons = sl.IAFSqueeze(batch_size=4)

    def function(x):
        neurons.reset_states()
        return neurons(0.4 * x.flatten(0, 1)).view(x.shape)

    x, y = batch_first(SIZE)(8, STEPS).split(4)
    assert torch.equal(mlir_snn.from_torch(function, x, time_axis=1)(y), function(y))


def stepping(cell):
    def function(x):
        state, record = None, []
        for frame in x:
            output, state = cell(frame, state)
            record.append(output)
        return torch.stack(record)

    return function


def test_norse_correlation_sensors():
    """They take one sample at a time."""
    cell, weights = norse.LIFCorrelation(SIZE, SIZE), 2 * torch.rand(2, SIZE, SIZE)
    alone = stepping(lambda frame, state: cell(frame, *weights, state))
    captured(lambda x: torch.cat([alone(sample) for sample in x.split(1, 1)], 1), time_first(SIZE), 0)


@cases(
    {
        "TemporalReceptiveField": lambda: norse.TemporalReceptiveField((SIZE,)),
        "RegularizationCell": norse.RegularizationCell,
    }
)
def test_norse_other_cells(make):
    captured(stepping(make()), time_first(SIZE), 0)


def test_norse_layers_over_time():
    captured(norse.LConv2d(2, 3, 3), time_first(2, 5, 5), 0)
    captured(norse.SpikeLatencyEncoder(), time_first(SIZE), 0)


def with_faulty_reset(net, reset):
    def function(x):
        reset(net)
        return net(x) if isinstance(net[0], sl.StatefulLayer) else torch.stack([net(frame) for frame in x])

    return function


REFUSED = {
    "norse.CobaLIFCell": (lambda: stepping(norse.CobaLIFCell(SIZE, SIZE)), 0, "does not depend on the input"),
    "norse.PoissonEncoder": (lambda: norse.PoissonEncoder(20), None, "does not repeat"),
    "norse.SignedPoissonEncoder": (lambda: norse.SignedPoissonEncoder(20), None, "does not repeat"),
    "norse.SpikesToTimesDecoder": (norse.SpikesToTimesDecoder, 0, "aten.sort"),
    "sinabs.Img2SpikeLayer": (lambda: sl.Img2SpikeLayer((STEPS, 2, SIZE)), None, "does not repeat"),
    "snntorch.utils.reset-RSynaptic": (
        lambda: with_faulty_reset(
            nn.Sequential(snn.RSynaptic(0.9, 0.9, linear_features=SIZE, init_hidden=True)), utils.reset
        ),
        0,
        "does not repeat",
    ),
    "sinabs.reset_states-IAFRecurrent": (
        lambda: with_faulty_reset(nn.Sequential(sl.IAFRecurrent(synapses(1.0))), sinabs.reset_states),
        1,
        "does not repeat",
    ),
}


@pytest.mark.parametrize(("make", "time_axis", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(make, time_axis, cause):
    draw = {0: time_first, 1: batch_first, None: still}[time_axis]
    with pytest.raises(mlir_snn.CaptureError, match=cause):
        mlir_snn.from_torch(make(), draw(SIZE)(2, STEPS), time_axis=time_axis)
