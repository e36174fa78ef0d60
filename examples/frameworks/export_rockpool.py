import torch
from recording import SPIKES, save
from rockpool.nn.combinators import Sequential
from rockpool.nn.modules import LIFTorch, LinearTorch, to_nir

torch.manual_seed(0)
network = Sequential(LinearTorch((12, 16)), LIFTorch(16, dt=1e-3))
output, _, _ = network(torch.from_numpy(SPIKES))

save("rockpool", to_nir(network), output.detach().numpy())
