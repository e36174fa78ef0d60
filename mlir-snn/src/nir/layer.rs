//! A node of a graph, once its place and its shapes are known.

use super::definition::Definition;
use super::neuron_fields::NeuronFields;
use crate::dialect::Window;

/// A node in its place in the order of execution.
pub struct Layer {
    pub name: String,
    /// The type, as the file names it.
    pub kind: String,
    /// The layers whose values of this step it adds up.
    pub now: Vec<usize>,
    /// The layers whose values of the step before it adds to those.
    pub late: Vec<usize>,
    /// `None` if the node has a problem.
    pub definition: Option<Definition>,
    /// `None` if a problem hides it.
    pub geometry: Option<Geometry>,
}

#[derive(Clone)]
pub struct Geometry {
    /// The shape that the node takes its input in.
    pub input: Vec<usize>,
    pub output: Vec<usize>,
    pub window: Option<Window>,
    /// The batch axes that the file has here and these shapes lack.
    pub batch_axes: usize,
}

impl Layer {
    pub fn neurons(&self) -> Option<&NeuronFields> {
        match &self.definition {
            Some(Definition::Neuron(fields)) => Some(fields),
            _ => None,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.now.iter().chain(&self.late).copied()
    }
}
