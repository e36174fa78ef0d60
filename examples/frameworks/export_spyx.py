import numpy as np
import spyx.nir
import spyx.nn
from flax import nnx
from recording import SPIKES, save

rngs = nnx.Rngs(0)
network = spyx.nn.Sequential(nnx.Linear(12, 16, use_bias=False, rngs=rngs), spyx.nn.LIF((16,), rngs=rngs))
output, _ = spyx.nn.run(network, SPIKES, batch_major=True)

save("spyx", spyx.nir.to_nir(network, {"input": np.array([12])}, {"output": np.array([16])}), np.asarray(output))
