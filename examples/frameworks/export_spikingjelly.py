import torch
from recording import SPIKES, save
from spikingjelly.activation_based import functional, layer, neuron
from spikingjelly.activation_based.nir_exchange import export_to_nir

torch.manual_seed(0)
network = torch.nn.Sequential(layer.Linear(12, 16), neuron.LIFNode(tau=4.0, v_threshold=0.2))
output = torch.stack([network(frame) for frame in torch.from_numpy(SPIKES).unbind(1)], dim=1)

functional.reset_net(network)
save("spikingjelly", export_to_nir(network, torch.zeros(1, 12)), output.detach().numpy())
