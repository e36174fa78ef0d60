// The whole dialect.

#ifndef SNN_OPS_TD
#define SNN_OPS_TD

include "snn/SNNNeuronOps.td"
include "snn/SNNSignalOps.td"
include "snn/SNNSynapseOps.td"

#endif // SNN_OPS_TD
