//! NIR files: from HDF5 to a step function.
//!
//! A file is read in three steps. [`Graph::open`] takes in all that the file itself says. Then
//! [`ImportOptions`] add what it leaves out: the framework, the time step and the neurons' settings.
//! Edges and shapes are settled in the second step too, because each exporter has its own habits.
//! That gives a [`Plan`], which [`build`] writes as IR.

mod build;
mod channels_last;
mod choices;
mod definition;
mod fields;
mod file;
mod frameworks;
mod graph;
mod layer;
mod neuron_fields;
mod neurons;
mod options;
mod origin;
mod plan;
mod schedule;
mod search;
mod settings;
mod shapes;
mod timing;
mod wiring;

pub(crate) use build::build;
pub use choices::ResetMode;
pub use frameworks::Framework;
pub(crate) use graph::Graph;
pub use options::{ImportOptions, NodeSetting, Setting};
pub(crate) use plan::Plan;
pub(crate) use search::Candidates;
