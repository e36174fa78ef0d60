"""The models that the frameworks ship, made small. Their weights are random, and scaled so that they fire."""

from types import SimpleNamespace

import pytest
import torch
from spikingjelly.activation_based import functional, neuron
from spikingjelly.activation_based.model import (
    masnn,
    maxformer,
    ms_resnet,
    parametric_lif_net,
    qkformer,
    sew_resnet,
    snas_net,
    spike_dhs,
    spike_driven_transformer,
    spikformer,
    spiking_resnet,
    spiking_vgg,
    spiking_vggws_ottt,
)
from torch import nn
from torch_support import norse, seeded, still, time_first  # noqa: F401

import mlir_snn

STEPS = 4
IF = {"spiking_neuron": neuron.IFNode}
SMALL = {"T": STEPS, "num_classes": 10}


def settle(net, function, x):
    """Gives the norms the statistics of an input."""
    for norm in net.modules():
        if isinstance(norm, nn.modules.batchnorm._BatchNorm):
            norm.momentum = None
            norm.train()
            if norm.affine:
                norm.weight.fill_(1.5)
    function(x)
    net.eval()


def captured(net, function, draw, time_axis, steps=STEPS):
    """In networks this deep, rounding moves a spike and that spreads. So the model may differ from PyTorch as much as
    PyTorch does from itself, with its weights rounded differently."""
    model = mlir_snn.from_torch(function, draw(2, steps), time_axis=time_axis)
    x = draw(6, model.steps or steps + 2)
    found, wanted = model(x), function(x)
    noise = 1e-4 * wanted.abs().sum()
    assert wanted.std(0).sum() > 0, "the network is silent"
    for _ in range(3):
        if (found - wanted).abs().sum() > noise:
            for weights in net.parameters():
                weights *= 1 + 4e-7 * torch.randn_like(weights)
            noise = max(noise, 3 * (function(x) - wanted).abs().sum())
    assert (found - wanted).abs().sum() <= noise
    return model


def slim(vgg, wrap=lambda linear: linear):
    """Its classifier has 120 million weights, whatever the features."""
    vgg.classifier[0], vgg.classifier[3] = wrap(nn.Linear(8 * 7 * 7, 64)), wrap(nn.Linear(64, 4096))
    return vgg


def snas():
    settings = SimpleNamespace(
        celltype="backward", dataset="cifar10", second_avgpooling=2, tau=2.0, threshold=1.0, timestep=STEPS
    )
    return snas_net.SNASNet(settings, torch.tensor([[0, 3, 0, 1], [0, 0, 2, 0], [4, 0, 0, 3], [0, 2, 0, 0]]))


# Each has the shape of a frame, and whether the model repeats an image by itself.
SPIKINGJELLY = {
    "MNISTNet": (lambda: parametric_lif_net.MNISTNet(8, **IF), (1, 28, 28), False),
    "NMNISTNet": (lambda: parametric_lif_net.NMNISTNet(8, **IF), (2, 34, 34), False),
    "CIFAR10Net": (lambda: parametric_lif_net.CIFAR10Net(8, **IF), (3, 32, 32), False),
    "CIFAR10DVSNet": (lambda: parametric_lif_net.CIFAR10DVSNet(4, **IF), (2, 128, 128), False),
    "DVSGestureNet": (lambda: parametric_lif_net.DVSGestureNet(4, **IF), (2, 128, 128), False),
    "SpikingResNet": (
        lambda: spiking_resnet.SpikingResNet(spiking_resnet.BasicBlock, [1] * 4, 10, **IF),
        (3, 32, 32),
        False,
    ),
    "SEWResNet": (
        lambda: sew_resnet.SEWResNet(sew_resnet.Bottleneck, [1] * 4, 10, groups=4, width_per_group=4, cnf="IAND", **IF),
        (3, 32, 32),
        False,
    ),
    "SpikingVGG": (
        lambda: slim(spiking_vgg.SpikingVGG([8, "M", 8, "M"], True, num_classes=10, init_weights=False, **IF)),
        (3, 16, 16),
        False,
    ),
    "MSResNet": (lambda: ms_resnet.MSResNet(layers=(1, 1, 1, 1), base_channels=8, **SMALL), (3, 32, 32), True),
    "MaxResNet": (lambda: ms_resnet.MaxResNet(layers=(1, 1, 1, 1), base_channels=8, **SMALL), (3, 32, 32), True),
    "AttMSResNet": (lambda: masnn.AttMSResNet(layers=(1, 1, 1, 1), base_channels=8, **SMALL), (3, 32, 32), True),
    "MASNN": (
        lambda: masnn.MASNN(STEPS, channels=(8, 8, 8), input_size=(16, 16), fc_hidden=32, reduction_t=2),
        (2, 16, 16),
        False,
    ),
    "Spikformer": (
        lambda: spikformer.Spikformer(img_size_h=32, img_size_w=32, embed_dims=32, depths=1, **SMALL),
        (3, 32, 32),
        True,
    ),
    "QKFormer": (lambda: qkformer.QKFormer(embed_dims=48, depths=(1, 1, 1), **SMALL), (3, 32, 32), True),
    "MaxFormer": (lambda: maxformer.MaxFormer(embed_dims=64, depths=(1, 1, 1), **SMALL), (3, 32, 32), True),
    "SpikeDrivenTransformer": (
        lambda: spike_driven_transformer.SpikeDrivenTransformer(embed_dims=32, depths=1, **SMALL),
        (3, 32, 32),
        True,
    ),
    "SNASNet": (snas, (3, 32, 32), True),
    "spike_dhs": (
        lambda: nn.Sequential(
            spike_dhs.SearchSpikingConv2d_stem(3, 8), spike_dhs.SpikingConv2d(8, 8), spike_dhs.SpikingAvgPool2d()
        ),
        (3, 12, 12),
        False,
    ),
}


@pytest.mark.parametrize("name", SPIKINGJELLY)
def test_spikingjelly(name):
    make, frame, repeats = SPIKINGJELLY[name]
    net = make().eval()
    if name != "SNASNet":
        functional.set_step_mode(net, "m")
    for linear in net.modules():
        if isinstance(linear, nn.Linear):
            linear.weight *= 8

    def function(x):
        functional.reset_net(net)
        return net(x)

    draw = still(*frame) if repeats else time_first(*frame)
    settle(net, function, draw(6, STEPS))
    model = captured(net, function, draw, None if repeats else 0)
    assert model.steps == (STEPS if repeats or name == "MASNN" else None)


def test_spikingjelly_online_vgg():
    net = spiking_vggws_ottt.OTTTSpikingVGG([8, "M", 512], num_classes=10, spiking_neuron=neuron.OTTTLIFNode).eval()

    def function(x):
        functional.reset_net(net)
        return sum(net(3 * x) for _ in range(STEPS))

    assert captured(net, function, still(3, 8, 8), None).steps == STEPS


@pytest.mark.parametrize(
    ("make", "frame"),
    [
        (norse.ConvNet, (1, 28, 28)),
        (norse.ConvNet4, (1, 28, 28)),
        (
            lambda: slim(norse.VGG(norse.models.vgg.make_layers([8, "M", 8, "M"], True), 10, False), norse.Lift),
            (3, 8, 8),
        ),
        (lambda: norse.MobileNetV2(10, 0.25, [[1, 64, 1, 1], [2, 96, 1, 2]]), (3, 16, 16)),
    ],
    ids=["ConvNet", "ConvNet4", "VGG", "MobileNetV2"],
)
def test_norse(make, frame):
    net = make().eval()
    for layer in net.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            layer.weight *= 8
    captured(net, net, time_first(*frame), 0, 12)
