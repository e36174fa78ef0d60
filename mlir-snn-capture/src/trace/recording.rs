//! The end of a run: finds the samples and the steps in what the function returned.

use super::signal::{Cell, Signal};
use super::{CHECKED_SAMPLE, ConstantView, Obstacle, Trace};
use crate::graph::{Constant, Graph, Id, Op};
use crate::record::{Dtype, Site, Tensor};
use crate::refusal::{Reason, Refusal};
use foldhash::HashMap;
use itertools::Itertools;
use mlir_snn::call::Structure;

/// The batch is the first axis that is not time.
pub fn batch_axis(time_axis: Option<usize>) -> usize {
    usize::from(time_axis == Some(0))
}

/// One tensor that the function returned, for one sample.
pub struct Returned {
    /// It has the size 1 along the batch axis.
    pub signal: Signal,
    pub batch_axis: usize,
    pub dtype: Dtype,
    /// PyTorch's values for the sample, row by row.
    pub values: Vec<f32>,
}

/// A value that has a name in the user's code.
pub struct Tag {
    pub module: String,
    /// `None` for the module's output.
    pub attribute: Option<String>,
    /// Its cells for one sample, from the module's latest call.
    pub cells: Vec<Id>,
}

/// One whole run of the function.
pub struct Recording {
    pub(crate) graph: Graph,
    pub(crate) time_axis: Option<usize>,
    pub(crate) input_shape: Vec<usize>,
    pub(crate) returned: Result<Vec<Returned>, Refusal>,
    /// The nodes of all samples' results.
    pub(crate) roots: Vec<Id>,
    pub(crate) structure: Structure,
    pub(crate) values: HashMap<Id, Vec<f32>>,
    pub(super) weights: HashMap<ConstantView, Constant>,
    pub(crate) tags: Vec<Tag>,
    /// The first is the function itself.
    pub(crate) sites: Vec<Site>,
}

impl Trace {
    /// Ends the run. `structure` holds the results by their indices. `sites` and `modules` are what
    /// calls and tags gave the indices of, and the first site is the function's own.
    pub fn finish(
        mut self,
        results: &[Tensor],
        structure: Structure,
        sites: Vec<Site>,
        modules: &[String],
    ) -> Recording {
        self.graph.site = 0;
        let mut roots = Vec::new();
        let returned = results
            .iter()
            .enumerate()
            .map(|(index, tensor)| self.returned(index, tensor, &mut roots));
        let mut returned = returned.collect::<Result<Vec<_>, _>>();
        if results.is_empty() {
            returned = Err((
                Reason::Result(
                    "the function returns no tensor. Return the network's output".into(),
                ),
                0,
            ));
        }
        let returned = self
            .branch
            .take()
            .map_or(returned, Err)
            .map_err(|(reason, site)| reason.at(&sites[site]));

        let mut tags = Vec::new();
        for ((module, attribute), signal) in self.tags.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            let cells = signal.grid(&mut self.graph).unwrap_or_default().into_iter();
            let cells =
                cells.filter(|cell| cell.sample == Some(CHECKED_SAMPLE)).map(|cell| cell.node);
            tags.push(Tag { module: modules[module].clone(), attribute, cells: cells.collect() });
        }
        let Self { graph, time_axis, input_shape, values, weights, .. } = self;
        Recording {
            graph,
            time_axis,
            input_shape,
            returned,
            roots,
            structure,
            values: values.unwrap_or_default(),
            weights,
            tags,
            sites,
        }
    }

    fn returned(
        &mut self,
        index: usize,
        tensor: &Tensor,
        roots: &mut Vec<Id>,
    ) -> Result<Returned, Obstacle> {
        let complain = |what: &str| (Reason::Result(format!("result {index} {what}")), 0);
        match self.storages.get(&tensor.storage) {
            Some(content) if tensor.count() > 0 => content.signal.as_ref().map_err(Clone::clone)?,
            _ => {
                return Err(complain(
                    "does not depend on the input. Leave it out of what the function returns",
                ));
            }
        };
        let signal = self
            .read(tensor)
            .and_then(|signal| signal.settled(&mut self.graph))
            .map_err(|why| (why, 0))?;
        roots.extend(signal.cells.iter().map(|cell| cell.node));

        let samples = self.input_shape[batch_axis(self.time_axis)];
        let mut grid = |signal: Signal| signal.grid(&mut self.graph).map_err(|why| (why, 0));
        let mut candidates = Vec::new();
        for axis in (0..signal.rank()).filter(|&axis| signal.size(axis) == samples) {
            let grids: Vec<_> =
                (0..samples).map(|sample| grid(signal.at(axis, sample))).try_collect()?;
            let is_own = |(sample, cells): (usize, &Vec<Cell>)| {
                cells.iter().all(|cell| cell.sample.is_none_or(|own| own == sample))
            };
            if grids.iter().enumerate().all(is_own) {
                candidates.push((axis, grids));
            }
        }
        let Some((batch_axis, grids)) = candidates.into_iter().next() else {
            let site = signal
                .cells
                .iter()
                .map(|cell| cell.node)
                .max()
                .map_or(0, |node| self.graph[node].site);
            return Err(match (0..signal.rank()).any(|axis| signal.size(axis) == samples) {
                true => (Reason::SamplesMix, site),
                false => complain(&format!(
                    "has the shape {:?}, with no axis for the {samples} samples. Give the batch an axis of its own in \
                     every result, and check that time_axis is right",
                    signal.shape()
                )),
            });
        };
        let mut pairs = grids.iter().flat_map(|cells| cells.iter().zip(&grids[0]));
        if let Some((own, first)) = pairs.find(|(own, first)| own.node != first.node) {
            return Err(first_difference(&self.graph, own.node, first.node));
        }
        let mut axes = tensor.axes.clone();
        axes[batch_axis].0 = 1;
        let values = tensor.values_at(tensor.offset, &axes);
        Ok(Returned {
            signal: signal.at(batch_axis, CHECKED_SAMPLE),
            batch_axis,
            dtype: tensor.dtype,
            values,
        })
    }
}

/// Walks back from the results of two samples to the op where they part.
fn first_difference(graph: &Graph, mut one: Id, mut other: Id) -> Obstacle {
    let mut site = 0;
    loop {
        let [a, b] = [&graph[one], &graph[other]];
        if a.op == Op::Input && b.op == Op::Input {
            return (Reason::SamplesMix, site);
        }
        site = [a, b].iter().find(|node| !node.operands.is_empty()).map_or(site, |node| node.site);
        match a.operands.iter().zip(&b.operands).find(|(x, y)| x != y) {
            Some((&x, &y)) if a.op == b.op => (one, other) = (x, y),
            _ => return (Reason::SamplesDiffer, site),
        }
    }
}
