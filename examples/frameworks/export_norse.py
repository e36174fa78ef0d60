import norse.torch as norse
import torch
from recording import SPIKES, save

torch.manual_seed(0)
one = torch.ones(16)
parameters = norse.LIFBoxParameters(tau_mem_inv=100 * one, v_leak=0 * one, v_th=0.2 * one, v_reset=0 * one)
network = norse.SequentialState(torch.nn.Linear(12, 16), norse.LIFBoxCell(parameters))
state, frames = None, []
for frame in torch.from_numpy(SPIKES).unbind(1):
    spikes, state = network(frame, state)
    frames.append(spikes)

save("norse", norse.to_nir(network, torch.zeros(1, 12)), torch.stack(frames, dim=1).detach().numpy())
