//! Sizes beyond which a network is refused, before anything is allocated for it.

/// Nodes in a NIR graph, nested ones included.
pub const NODES: usize = 10_000;

/// Edges in a NIR graph, nested ones included.
pub const EDGES: usize = 100_000;

/// Levels of graphs within graphs.
pub const NESTING: usize = 32;

/// Elements of one signal: a frame, a layer of neurons, or a padded feature map.
pub const SIGNAL_ELEMENTS: usize = 1 << 24;

/// Elements of all signals and delay lines together.
pub const TOTAL_SIGNAL_ELEMENTS: usize = 1 << 28;

/// Weights and other parameters, all together.
pub const PARAMETERS: usize = 1 << 30;
