// The whole dialect.

#ifndef SNN_TD
#define SNN_TD

include "mlir-ods/Rust.td"
include "snn/SNNLoweringOps.td"
include "snn/SNNNeuronOps.td"
include "snn/SNNPasses.td"
include "snn/SNNSignalOps.td"
include "snn/SNNSynapseOps.td"

#endif // SNN_TD
