//! Follows the calls of one run, and builds the graph of what they compute from the input.
//!
//! A call that cannot be followed is no error yet: frameworks compute much that their result does
//! not need. Its result is marked, and so is all that is computed from it.

mod algebra;
mod aten;
mod recording;
mod selections;
mod shuffle;
mod signal;
mod views;

pub use aten::knows;
pub use recording::Recording;
pub(crate) use recording::{Returned, Tag, batch_axis};
pub(crate) use signal::{Cell, Signal};

use crate::graph::{Constant, Graph, Id, Op};
use crate::record::{Call, Dtype, Tensor};
use crate::refusal::Reason;
use crate::strides::{self, Stride};
use foldhash::HashMap;
use itertools::Itertools;
use signal::{Cut, whole};

type Outcome<T = Signal> = Result<T, Reason>;

/// A reason, and the index of the site that it concerns.
type Obstacle = (Reason, usize);

/// The sample whose values are kept for the check.
const CHECKED_SAMPLE: usize = 0;

/// A constant with this many elements is read in the first run only, unless PyTorch changes it.
const LARGE_CONSTANT: usize = 1 << 16;

/// A view of a storage that holds constants: the storage, the dtype, the offset and the axes.
type ConstantView = (u64, Dtype, usize, Vec<Stride>);

/// What a storage holds, where that depends on the input.
struct Content {
    /// Its elements lie row by row as those of the storage do.
    signal: Result<Signal, Obstacle>,
    dtype: Dtype,
}

/// One run of the function, as far as it has come.
pub struct Trace {
    graph: Graph,
    time_axis: Option<usize>,
    input_shape: Vec<usize>,
    storages: HashMap<u64, Content>,
    selections: HashMap<u64, selections::Selection>,
    /// The views of constant storages that have been read.
    constants: HashMap<ConstantView, Signal>,
    /// The large ones among them, and those of the first run.
    weights: HashMap<ConstantView, Constant>,
    /// PyTorch's values for some nodes, if this run is the one to check.
    values: Option<HashMap<Id, Vec<f32>>>,
    /// The first call that let Python see the data.
    branch: Option<Obstacle>,
    /// What each module gave or kept at its latest call, by the module and the attribute.
    tags: HashMap<(usize, Option<String>), Signal>,
}

impl Trace {
    /// The run that has no `first` before it is the one to check.
    pub(crate) fn new(time_axis: Option<usize>, first: Option<&Recording>) -> Self {
        Self {
            graph: Graph::default(),
            time_axis,
            input_shape: Vec::new(),
            storages: HashMap::default(),
            selections: HashMap::default(),
            constants: HashMap::default(),
            weights: first.map(|first| first.weights.clone()).unwrap_or_default(),
            values: first.is_none().then(HashMap::default),
            branch: None,
            tags: HashMap::default(),
        }
    }

    /// Takes note of the input, which must have its storage to itself.
    pub fn begin(&mut self, input: &Tensor) {
        self.input_shape = input.shape();
        let batch_axis = recording::batch_axis(self.time_axis);
        let is_outer = |axis| axis == batch_axis || Some(axis) == self.time_axis;
        let cuts: Vec<_> =
            input.axes.iter().enumerate().map(|(axis, own)| whole(own.0, is_outer(axis))).collect();
        let frame = (0..cuts.len())
            .filter(|&axis| !is_outer(axis))
            .map(|axis| input.axes[axis].0)
            .collect_vec();
        let steps =
            self.time_axis.map_or(vec![None], |axis| (0..input.axes[axis].0).map(Some).collect());
        let frames = steps
            .into_iter()
            .map(|step| self.graph.add_at(step, Op::Input, &[], &frame))
            .collect_vec();
        let pairs = (0..input.axes[batch_axis].0).cartesian_product(frames);
        let mut cells =
            pairs.map(|(sample, node)| Cell { node, sample: Some(sample) }).collect_vec();
        if batch_axis != 0 {
            cells.sort_by_key(|cell| cell.node);
        }
        let signal = Signal::new(&cuts, cells);
        self.keep_values(input, &signal, |_| true);
        self.write(input, Ok(signal));
    }

    /// Follows a call that has a tensor that [depends on the input](Self::follows) among its
    /// arguments or results.
    pub fn call(&mut self, call: &Call) {
        self.graph.site = call.site;
        if self.follow_selection(call).is_some() {
            return;
        }
        let read =
            aten::arguments_read(call).filter_map(|tensor| self.storages.get(&tensor.storage));
        let read = read.map(|content| content.signal.as_ref().err().cloned()).collect_vec();
        if call.reveals_values && !read.is_empty() && self.reveals_input(call) {
            self.reveal(&format!("aten.{}", call.name), call.site);
        }
        let signals = if read.is_empty() || call.results.iter().all(|result| result.count() == 0) {
            call.results.iter().for_each(|result| self.write_constant(result));
            return;
        } else if let Some(obstacle) = read.into_iter().flatten().next() {
            Err(obstacle)
        } else {
            self.translate(call).map_err(|reason| (reason, call.site))
        };
        for (index, result) in
            call.results.iter().enumerate().filter(|(_, result)| result.count() > 0)
        {
            let missing = || {
                (Reason::Unsupported(format!("result {index} of aten.{}", call.name)), call.site)
            };
            let signal = signals.as_ref().map_err(Clone::clone);
            self.write(result, signal.and_then(|all| all.get(index).cloned().ok_or_else(missing)));
        }
    }

    /// Whether anything in the storage depends on the input.
    pub fn follows(&self, storage: u64) -> bool {
        self.storages.contains_key(&storage)
    }

    /// Takes note that Python has seen values of a tensor that depends on the input.
    pub fn reveal(&mut self, how: &str, site: usize) {
        self.branch.get_or_insert((Reason::Branch(how.into()), site));
    }

    /// Takes note of a module's output, or of the tensor in one of its attributes.
    pub fn tag(&mut self, module: usize, attribute: Option<String>, tensor: &Tensor) {
        if !self.is_selection(tensor.storage)
            && let Ok(signal) = self.read(tensor)
        {
            self.tags.insert((module, attribute), signal);
        }
    }

    /// Indexing shows only its masks, through the shape of its result.
    fn reveals_input(&self, call: &Call) -> bool {
        let is_signal_mask = |mask: &&Tensor| {
            matches!(mask.dtype, Dtype::Bool | Dtype::Uint8) && self.follows(mask.storage)
        };
        match call.get("indices") {
            Some(indices) => indices.tensors().iter().any(is_signal_mask),
            None => true,
        }
    }

    fn translate(&mut self, call: &Call) -> Outcome<Vec<Signal>> {
        let mut signals = aten::translate(self, call)?;
        for (signal, result) in signals.iter_mut().zip(&call.results) {
            if signal.shape() != result.shape() {
                *signal = views::reshape(&mut self.graph, signal, &result.shape())?;
            }
            self.take_constants_from(result, signal)?;
            let jumps = |cell: &Cell| self.graph[cell.node].op.jumps();
            if self.values.is_some() && signal.cells.iter().any(jumps) {
                self.keep_values(result, signal, Op::jumps);
                // An argument that was overwritten has lost its values.
                for tensor in call.tensors().filter(|tensor| tensor.storage != result.storage) {
                    if self.follows(tensor.storage) {
                        let operand = self.read(tensor)?;
                        self.keep_values(tensor, &operand, |_| true);
                    }
                }
            }
        }
        Ok(signals)
    }

    /// Where a cell was computed from constants by an op that we do not fold, PyTorch has its value.
    fn take_constants_from(&mut self, tensor: &Tensor, signal: &mut Signal) -> Outcome<()> {
        let is_unfolded = |graph: &Graph, cell: &Cell| {
            cell.sample.is_none() && graph[cell.node].op.constant().is_none()
        };
        if signal.cells.iter().any(|cell| is_unfolded(&self.graph, cell)) {
            let cuts = signal.cuts();
            let known =
                Signal::constant(&mut self.graph, Constant::new(tensor.values()), &tensor.shape());
            let known = known.recut(&mut self.graph, &cuts)?.grid(&mut self.graph)?;
            let cells = signal.grid(&mut self.graph)?.into_iter().zip(known);
            let cells = cells.map(|(cell, known)| if cell.sample.is_none() { known } else { cell });
            *signal = Signal::new(&cuts, cells.collect());
        }
        Ok(())
    }

    /// Keeps PyTorch's values of the tensor's cells, for those whose op is wanted.
    fn keep_values(&mut self, tensor: &Tensor, signal: &Signal, is_wanted: impl Fn(&Op) -> bool) {
        let Some(values) = &mut self.values else { return };
        let Ok(cells) = signal.grid(&mut self.graph) else { return };
        let [outer, inner] =
            [true, false].map(|kind| digit_strides(&signal.cuts(), &tensor.axes, kind));
        for (cell, start) in cells.into_iter().zip(strides::positions(tensor.offset, &outer)) {
            if cell.sample == Some(CHECKED_SAMPLE) && is_wanted(&self.graph[cell.node].op) {
                values.entry(cell.node).or_insert_with(|| tensor.values_at(start, &inner));
            }
        }
    }

    fn read(&mut self, tensor: &Tensor) -> Outcome {
        if let Some(selection) = self.selections.get(&tensor.storage) {
            return Ok(selection.all.clone());
        }
        if tensor.count() == 0 {
            return Err(Reason::unsupported("an op on an empty tensor"));
        }
        let Some(content) = self.storages.get(&tensor.storage) else {
            return Ok(self.read_constant(tensor));
        };
        if content.dtype != tensor.dtype {
            return Err(Reason::unsupported("a view as another dtype"));
        }
        let storage = content.signal.as_ref().map_err(|obstacle| obstacle.0.clone())?;
        let signal = views::view(&mut self.graph, storage, tensor.offset, &tensor.axes)?;
        Ok(self.with_copies_apart(signal))
    }

    /// The elements stay in memory's order, so that weights which are transposed twice are never
    /// moved. An axis along which they only repeat takes no room.
    fn read_constant(&mut self, tensor: &Tensor) -> Signal {
        let view = (tensor.storage, tensor.dtype, tensor.offset, tensor.axes.clone());
        if let Some(signal) = self.constants.get(&view) {
            return signal.clone();
        }
        let order = (0..tensor.axes.len())
            .sorted_by_key(|&axis| std::cmp::Reverse(tensor.axes[axis].1))
            .collect_vec();
        let axes = order.iter().map(|&axis| tensor.axes[axis]);
        let axes =
            axes.map(|(size, stride)| (if stride == 0 { 1 } else { size }, stride)).collect_vec();
        let known = self.weights.get(&view).cloned();
        let constant =
            known.unwrap_or_else(|| Constant::new(tensor.values_at(tensor.offset, &axes)));
        if strides::count(&axes) >= LARGE_CONSTANT {
            self.weights.insert(view.clone(), constant.clone());
        }
        let stored = Signal::constant(
            &mut self.graph,
            constant,
            &axes.iter().map(|axis| axis.0).collect_vec(),
        );
        let signal = stored.permuted((0..order.len()).sorted_by_key(|&place| order[place]));
        self.constants.entry(view).or_insert(signal.broadcast(&tensor.shape())).clone()
    }

    /// Without a time axis, copies of a whole sample may be its steps, so each gets its own cell.
    fn with_copies_apart(&self, mut signal: Signal) -> Signal {
        if self.time_axis.is_none() {
            let leading = signal.axes.iter_mut().flatten().take_while(|digit| digit.elements == 0);
            leading.filter(|digit| digit.cells == 0).for_each(|digit| digit.is_outer = true);
        }
        signal
    }

    fn write(&mut self, tensor: &Tensor, value: Result<Signal, Obstacle>) {
        self.selections.remove(&tensor.storage);
        let signal = value.and_then(|value| {
            let count = tensor.storage_shape.iter().product();
            if let Some(signal) = views::covering(&value, &tensor.axes, count) {
                return Ok(signal);
            }
            let storage = match self.storages.get(&tensor.storage) {
                Some(content) => content.signal.clone()?,
                None => {
                    // The view holds this call's values already, and they are no constants.
                    let mut values = tensor.values_at(0, &[(count, 1)]);
                    strides::for_each_position(tensor.offset, &tensor.axes, &mut |at| {
                        values[at] = 0.0
                    });
                    let constants = Signal::constant(
                        &mut self.graph,
                        Constant::new(values),
                        &tensor.storage_shape,
                    );
                    views::cut_for(&constants, &value, &tensor.axes)
                }
            };
            let written =
                views::overwrite(&mut self.graph, &storage, (tensor.offset, &tensor.axes), &value);
            written.map_err(|reason| (reason, self.graph.site))
        });
        if signal.as_ref().is_ok_and(Signal::is_constant) {
            self.storages.remove(&tensor.storage);
        } else {
            self.storages.insert(tensor.storage, Content { signal, dtype: tensor.dtype });
        }
    }

    fn write_constant(&mut self, tensor: &Tensor) {
        if self.follows(tensor.storage) && tensor.count() > 0 {
            let value =
                Signal::constant(&mut self.graph, Constant::new(tensor.values()), &tensor.shape());
            self.write(tensor, Ok(value));
        }
    }
}

/// The outer digits of these cuts, or the inner ones, as axes of a tensor's storage.
fn digit_strides(cuts: &[Cut], axes: &[Stride], is_outer: bool) -> Vec<Stride> {
    let mut digits = Vec::new();
    for (cut, &(size, stride)) in cuts.iter().zip(axes) {
        let mut place = size * stride;
        for &(size, kind) in cut {
            place /= size;
            digits.extend((kind == is_outer).then_some((size, place)));
        }
    }
    digits
}
