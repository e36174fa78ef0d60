"""What `from_torch` takes, and what it makes of it."""

import collections
import re

import pytest
import snntorch as snn
import torch
import torch.nn.functional as F
from snntorch import utils
from spikingjelly.activation_based import functional, layer, neuron
from torch import nn
from torch_support import assert_same, batch_first, captured, leaky, seeded, spikes, still  # noqa: F401

import mlir_snn


def text(model, folder):
    model.save(folder / "model.mlir")
    return (folder / "model.mlir").read_text()


def states(model, folder):
    arguments = text(model, folder).split("->")[0]
    return sorted(re.findall(r'snn.name = "([^"]+)", snn.role = "state"', arguments))


def two_layers():
    net = nn.Sequential(
        collections.OrderedDict(
            fc1=nn.Linear(6, 16),
            lif1=snn.Leaky(0.9, 0.5, init_hidden=True),
            fc2=nn.Linear(16, 4),
            lif2=snn.Synaptic(0.5, 0.8, 0.5, init_hidden=True),
        )
    )

    def function(x):
        utils.reset(net)
        return torch.stack([net(frame) for frame in x.unbind(1)], 1)

    return net, function


def test_each_neuron_keeps_only_its_own_states(tmp_path):
    model = captured(two_layers()[1], batch_first(6), 1)
    assert states(model, tmp_path) == ["lif1:voltage", "lif2:current", "lif2:voltage"]
    assert f'"{__file__}"' in text(model, tmp_path)


def test_inner_layers_are_recorded_by_module_name():
    net, function = two_layers()
    x = spikes(3, 12, 6)
    recording = mlir_snn.from_torch(function, x, time_axis=1).record(x, "fc1", "lif1", "lif1:voltage", "lif2:current")
    seen = collections.defaultdict(list)
    net.fc1.register_forward_hook(lambda _, __, y: seen["fc1"].append(y))
    net.lif1.register_forward_hook(lambda _, __, y: seen["lif1"].append(y))
    net.lif1.register_forward_hook(lambda lif, *_: seen["lif1:voltage"].append(lif.mem))
    net.lif2.register_forward_hook(lambda lif, *_: seen["lif2:current"].append(lif.syn))
    function(x)
    for name, frames in seen.items():
        assert_same(recording[name], torch.stack(frames, 1))


def test_the_module_is_as_it_was():
    net, function = two_layers()
    x = spikes(5, 12, 6)
    wanted = function(x)
    attributes, voltage, random_state, given = (
        dict(vars(net.lif1)),
        net.lif1.mem.clone(),
        torch.get_rng_state(),
        x.clone(),
    )
    with torch.enable_grad():
        mlir_snn.from_torch(lambda x: function(x.mul_(2)), x, time_axis=1)
        assert torch.is_grad_enabled()
    assert vars(net.lif1).keys() == attributes.keys()
    assert (
        torch.equal(net.lif1.mem, voltage)
        and torch.equal(torch.get_rng_state(), random_state)
        and torch.equal(x, given)
    )
    assert not nn.modules.module._global_forward_hooks and not nn.modules.module._global_forward_pre_hooks
    assert torch.equal(function(x), wanted)


def test_the_model_keeps_the_weights_that_it_was_made_with():
    net, function = two_layers()
    x = spikes(3, 12, 6)
    model, wanted = mlir_snn.from_torch(function, x, time_axis=1), function(x)
    net.fc1.weight.zero_()
    assert torch.equal(model(x), wanted)


def convolutional():
    net = nn.Sequential(
        *(layer.Conv2d(2, 8, 3, padding=1), layer.BatchNorm2d(8), neuron.LIFNode(v_threshold=0.2), layer.MaxPool2d(2)),
        *(layer.Conv2d(8, 8, 3, bias=False), layer.BatchNorm2d(8), neuron.IFNode(v_threshold=0.2)),
        *(layer.AdaptiveAvgPool2d(1), layer.Flatten(), layer.Linear(8, 4)),
    ).eval()
    functional.set_step_mode(net, "m")
    for norm in net[1], net[5]:
        norm.running_var.uniform_(0.2, 1), norm.running_mean.uniform_(-0.1, 0.1)
    return net


def test_norms_fold_into_weights_and_a_reset_may_come_last(tmp_path):
    net = convolutional()

    def function(x):
        y = net(x.transpose(0, 1)).mean(0)
        functional.reset_net(net)
        return y

    model = captured(function, batch_first(2, 8, 8), 1)
    ops = re.findall(r'= (snn\.\w+).*snn\.node = "(\d)"', text(model, tmp_path))
    assert ops == [
        ("snn.conv2d", "1"),
        ("snn.maxpool2d", "3"),
        ("snn.conv2d", "5"),
        ("snn.avgpool2d", "7"),
        ("snn.linear", "9"),
    ]
    assert model.steps is None


def test_a_norm_between_transposes_folds_too(tmp_path):
    linear, norm = nn.Linear(6, 5), nn.BatchNorm1d(5).eval()
    norm.running_var.uniform_(0.05, 0.2)

    def function(x):
        rows = linear(x.flatten(0, 1))
        return leaky(norm(rows.transpose(1, 2)).transpose(1, 2).unflatten(0, x.shape[:2]))

    ir = text(captured(function, batch_first(3, 6), 1), tmp_path)
    assert not re.search("transpose|gather", ir) and ir.count("arith.mulf") == 1


def test_a_convolution_over_time_is_one_delay(tmp_path):
    convs = nn.ModuleList([nn.Conv1d(6, 6, 5, padding=4), nn.Conv1d(6, 6, 3, padding=4, dilation=2)])

    def function(x):
        for conv in convs:
            x = leaky(4 * conv(x.transpose(1, 2))[..., :-4].transpose(1, 2))
        return x

    ir = text(captured(function, batch_first(6), 1), tmp_path)
    assert [ir.count(op) for op in ("snn.delay", "snn.linear", "tensor.concat")] == [2, 2, 0]


def repeated(x, first):
    return leaky(first(x.unsqueeze(1).repeat(1, 6, 1)))


def hoisted(x, first):
    current, v, count = first(x), 0, 0
    for _ in range(6):
        v = 0.9 * v + current
        count = count + (v > 1)
        v = torch.where(v > 1, 0, v)
    return count


def first_step_apart(x, first):
    record = []
    for t in range(6):
        v = first(x) if t == 0 else 0.5 * v * (1 - record[-1]) + first(x)  # noqa: F821
        record.append((v > 1).float())
    return torch.stack(record)


@pytest.mark.parametrize("style", [repeated, hoisted, first_step_apart])
def test_a_constant_input_rolls_into_steps(style, tmp_path):
    first = nn.Linear(6, 20)
    first.weight *= 4
    model = captured(lambda x: style(x, first), still(6), None)
    assert model.steps == 6 and text(model, tmp_path).count("snn.linear") == 1


def test_a_constant_input_with_steps_that_differ_is_one_step():
    gains = torch.rand(5, 1) + 1
    assert captured(lambda x: leaky(x[:, None] * gains), still(6), None).steps == 1


def test_a_whole_sequence_can_be_one_step():
    net = nn.Sequential(layer.Conv2d(2, 3, 3), layer.TemporalEffectiveBatchNorm2d(5, 3), neuron.PSN(5)).eval()
    functional.set_step_mode(net, "m")
    net[1].scale.uniform_(2, 6)
    assert captured(lambda x: net(x.transpose(0, 1)), still(5, 2, 6, 6), None).steps == 1


@pytest.mark.parametrize(
    "readout",
    [
        lambda y: y.mean(1),
        lambda y: y.sum(1) / y.shape[1],
        lambda y: y.sum(1) * (1 / y.shape[1]),
        lambda y: y.mean(1).argmax(1),
        lambda y: y.cumsum(1).max(2),
        lambda y: y.sum((1, 2)),
        lambda y: {"fired": y.bool(), "rest": (None, [y[:, -1].long()])},
        lambda y: torch.zeros_like(y).scatter(2, y.argmax(2, True), 1.0),
        lambda y: F.one_hot(y.sum(1).argmax(1), 6),
        lambda y: F.pad(y, (2, 1), "circular"),
        lambda y: y.tan() + y.sinh() - 2 * y.cosh(),
        lambda y: y.cumsum(1).gather(2, y.argmax(2, True)),
    ],
)
def test_results_hold_at_any_length(readout):
    def function(x):
        return readout(leaky(x))

    model = captured(function, batch_first(6), 1)
    x = spikes(3, 3, 6, rate=0.8)
    assert model.steps is None and type(model(x)).__name__ == type(function(x)).__name__
    assert_same(model(x), function(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: leaky(x[:, :12]).sum(1),
        lambda x: leaky(x).argmax(1),
        lambda x: leaky(x)[:, 4:],
        lambda x: leaky(x).flatten(1) @ torch.linspace(0, 1, 72).view(72, 1),
        lambda x: leaky(12 * x / x.shape[1]),
    ],
)
def test_a_function_of_one_length_refuses_others(function):
    model = captured(function, batch_first(6), 1)
    with pytest.raises(mlir_snn.InputError, match="12"):
        model(spikes(2, 13, 6))


def test_a_result_with_as_many_classes_as_steps():
    model = captured(lambda x: torch.stack([leaky(x[..., n]).sum(1) for n in range(6)], 1), batch_first(6), 1, 6)
    assert model.steps is None


def test_a_result_that_reaches_back_refuses_fewer_steps():
    model = captured(lambda x: leaky(x)[:, -4:].mean(1), batch_first(6), 1)
    with pytest.raises(mlir_snn.InputError, match="at least 4"):
        model(spikes(2, 3, 6))


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_recurrent_layers_of_pytorch(kind):
    net = kind(6, 5, 2, batch_first=True)
    assert captured(lambda x: net(x)[0], batch_first(6), 1).steps is None


def test_attention_within_a_step():
    net = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    assert captured(lambda x: net(leaky(x).flatten(0, 1)).view(x.shape), batch_first(3, 8), 1).steps is None


def test_elements_that_a_mask_picks_and_puts_back():
    def function(x):
        v, record = torch.zeros_like(x[:, 0]), []
        for frame in x.unbind(1):
            v += frame * 0.75
            fired = v > 1
            v[fired] -= 1
            v[~fired] = 0.5 * v[~fired] + frame[~fired]
            record.append(fired)
        return torch.stack(record, 1)

    assert captured(function, batch_first(6), 1).steps is None


def test_a_buffer_of_the_last_frames():
    linear = nn.Linear(18, 6)

    def function(x):
        buffer, record = torch.zeros(len(x), 3, 6), []
        for frame in x.unbind(1):
            buffer = buffer.roll(1, 1)
            buffer[:, 0] = frame
            record.append(linear(buffer.flatten(1)))
        return torch.stack(record, 1)

    assert captured(function, batch_first(6), 1).steps is None


def test_inference_mode_and_sparse_weights():
    linear, weights = nn.Linear(6, 6), (spikes(6, 6) / 2).to_sparse()

    @torch.inference_mode()
    def function(x):
        return leaky(torch.stack([(weights @ frame.T).T for frame in linear(x).relu().unbind(1)], 1) + x)

    captured(function, batch_first(6), 1)


@pytest.mark.parametrize(
    "convert", [lambda x: x.bool(), lambda x: x.double(), lambda x: x.byte().numpy(), lambda x: x[:1]]
)
def test_examples_of_other_kinds(convert):
    x = spikes(3, 12, 6)
    model = mlir_snn.from_torch(lambda x: leaky(x.float().squeeze()), convert(x), time_axis=-2)
    assert torch.equal(model(x), leaky(x))


def test_spikes_that_rounding_moves_do_not_fail_the_check():
    """Each sum of tenths is within rounding of the threshold, and each layer passes the differences on."""
    weights = [(torch.rand(200, 200) < 0.1) * 0.1 for _ in range(3)]

    def function(x):
        for matrix in weights:
            x = leaky(x @ matrix, 1.0)
        return x

    x = spikes(2, 20, 200)
    found, wanted = mlir_snn.from_torch(function, x, time_axis=1)(x), function(x)
    assert float(found.sum()) == pytest.approx(float(wanted.sum()), rel=0.02)


def test_dynamics_that_magnify_rounding_do_not_fail_the_check():
    loop = torch.randn(64, 64) / 3

    def function(x):
        v, record = torch.zeros_like(x[:, 0]), []
        for frame in x.unbind(1):
            v = torch.tanh(v @ loop + frame)
            record.append(v)
        return torch.stack(record, 1)

    x = spikes(2, 100, 64)
    assert_same(mlir_snn.from_torch(function, x, time_axis=1)(x[:, :4]), function(x[:, :4]))
