import sinabs
import torch
from recording import SPIKES, save

torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.Linear(12, 16), sinabs.layers.IAFSqueeze(batch_size=1, min_v_mem=-1.0))
samples = []
for sample in torch.from_numpy(SPIKES):
    sinabs.reset_states(network)
    samples.append(network(sample))

save("sinabs", sinabs.to_nir(network, torch.zeros(1, 12)), torch.stack(samples).detach().numpy())
