// The whole dialect.

#ifndef TOY_TD
#define TOY_TD

include "toy/ToyExpressionOps.td"
include "toy/ToyPasses.td"
include "toy/ToyPatterns.td"
include "toy/ToyStatementOps.td"
include "toy/ToyStructureOps.td"

#endif // TOY_TD
