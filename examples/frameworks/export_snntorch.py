import snntorch as snn
import torch
from recording import SPIKES, save
from snntorch.export_nir import export_to_nir

torch.manual_seed(0)
# The exporter takes a layer's size from its parameters, so each neuron gets its own.
neurons = snn.Leaky(beta=torch.full((16,), 0.9), threshold=torch.ones(16), init_hidden=True)
network = torch.nn.Sequential(torch.nn.Linear(12, 16), neurons)
output = torch.stack([network(frame) for frame in torch.from_numpy(SPIKES).unbind(1)], dim=1)

snn.Leaky.reset_hidden()
save("snntorch", export_to_nir(network, torch.zeros(12)), output.detach().numpy())
