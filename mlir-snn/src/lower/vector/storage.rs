//! Places each signal's buffers in the state and the scratch.

use super::Tuning;
use super::delay::Cascade;
use super::linear::ROWS_AHEAD;
use super::machine::CACHE_LINE;
use super::plan::{Phase, Plan};
use super::scatter::Scatter;
use crate::lower::entry::{Arena, Interface, Part};
use crate::network::{NodeId, Op, StateKind};
use enum_map::EnumMap;
use itertools::Itertools;
use mlir_bridge::{Constant, Element, Shaped};

/// The most frames in one call of a batch. Enough that each weight, once in cache, is used often.
const MOST_FRAMES: usize = 512;

/// The frames of one call are fewer where their signals would take more than this.
const MOST_SIGNAL_BYTES: usize = 64 << 20;

/// Memory that generated code reads or writes.
#[derive(Clone)]
pub enum Buffer {
    /// An input or an output, by its index, with this many elements in each frame and no more.
    Port(usize, usize),
    State(Part),
    /// With this many elements from one frame's values to the next's; 0 if frames share them.
    Scratch(Part, usize),
}

/// The buffers of one node. It has those that it and its users need.
#[derive(Clone, Default)]
pub struct Buffers {
    /// Its value in every slot.
    pub dense: Option<Buffer>,
    /// The slots of its events, in order.
    pub events: Option<Buffer>,
    /// For later phases and functions, the number of its events before each vector, and then of all.
    pub marks: Option<Buffer>,
    /// A convolution's sums, which are 0 between steps.
    pub sums: Option<Buffer>,
    /// The value of a `Previous`, or the lines of a delay.
    pub carried: Option<Buffer>,
    pub cursor: Option<Buffer>,
    pub states: EnumMap<StateKind, Option<Buffer>>,
}

pub struct Storage {
    pub interface: Interface,
    pub initial: Vec<(Part, Constant)>,
    buffers: Vec<Buffers>,
}

impl std::ops::Index<NodeId> for Storage {
    type Output = Buffers;

    fn index(&self, id: NodeId) -> &Buffers {
        &self.buffers[id.0]
    }
}

impl Storage {
    pub fn new(plan: &Plan) -> Self {
        let single = Allocator::run(plan, 1);
        if plan.tuning == Tuning::Stream {
            return single;
        }
        let fitting = MOST_SIGNAL_BYTES / single.interface.scratch_bytes.max(1);
        let has_blocks = plan.phases.iter().any(|phase| matches!(phase, Phase::Blocked(_)));
        Allocator::run(plan, if has_blocks { fitting.clamp(2, MOST_FRAMES) } else { MOST_FRAMES })
    }
}

struct Allocator<'p> {
    plan: &'p Plan,
    frames: usize,
    state: Arena,
    scratch: Arena,
    initial: Vec<(Part, Constant)>,
    inputs: Vec<NodeId>,
    /// The parts that hold a signal for each frame, each with the last phase that reads it.
    held: Vec<(Part, usize)>,
}

impl Allocator<'_> {
    fn run(plan: &Plan, frames: usize) -> Storage {
        let [state, scratch] = [Arena::new(plan.machine.alignment()); 2];
        let mut allocator = Allocator {
            plan,
            frames,
            state,
            scratch,
            initial: Vec::new(),
            inputs: plan.network.inputs().collect(),
            held: Vec::new(),
        };
        let mut buffers = vec![Buffers::default(); plan.network.nodes.len()];
        for id in plan.network.ids().sorted_by_key(|&id| plan[id].phase) {
            buffers[id.0] = allocator.node(id);
        }
        let Allocator { state, scratch, initial, .. } = allocator;
        let interface =
            Interface { state_bytes: state.bytes(), scratch_bytes: scratch.bytes(), frames };
        Storage { interface, initial, buffers }
    }

    fn node(&mut self, id: NodeId) -> Buffers {
        let plan = self.plan;
        let (node, signal) = (&plan.network[id], &plan[id]);
        let (element, layout) = (node.shaped.element, signal.layout);
        let mut buffers = Buffers::default();

        let is_later = |user: &&NodeId| plan[**user].phase != signal.phase;
        let event_users = || signal.users.iter().filter(|&&user| plan.is_synapse(user));
        if event_users().next().is_some() {
            let outlives_frame = event_users().any(|user| is_later(&user));
            // Events are stored a vector at a time, and read ahead, past the last one.
            buffers.events = Some(self.signal(
                id,
                Element::I32,
                layout.slots() + layout.lanes.max(ROWS_AHEAD),
                outlives_frame,
            ));
            let is_apart =
                outlives_frame || event_users().any(|&user| plan[user].part != signal.part);
            buffers.marks =
                is_apart.then(|| self.scratch(Element::I32, layout.vectors() + 1, outlives_frame));
        }
        let dense_users =
            || signal.users.iter().filter(|&&user| !(plan.is_synapse(user) && signal.binary));
        if !signal.fused && !matches!(node.op, Op::Input) && dense_users().next().is_some() {
            // Sums of 16 bits write a vector past an odd number of them.
            let spare = if matches!(node.op, Op::Linear(_)) { layout.lanes } else { 0 };
            buffers.dense = Some(self.signal(
                id,
                element,
                layout.slots() + spare,
                dense_users().any(|user| is_later(&user)),
            ));
        }

        match &node.op {
            Op::Input => {
                buffers.dense = Some(Buffer::Port(
                    self.inputs.partition_point(|&input| input < id),
                    layout.count,
                ))
            }
            Op::Previous { initial, .. } => {
                buffers.carried = Some(self.state(id, element, initial))
            }
            Op::Neuron(neurons) => {
                let element = plan.network[node.inputs[0]].shaped.element;
                for &kind in neurons.states() {
                    buffers.states[kind] = Some(self.state(id, element, &neurons.initial[kind]));
                }
            }
            Op::Delay { steps, length } => {
                let rows = Cascade::new(steps, *length).rows();
                buffers.carried = Some(Buffer::State(
                    self.state.allocate(Shaped::new(element, &[rows * layout.slots()])),
                ));
                buffers.cursor =
                    Some(Buffer::State(self.state.allocate(Shaped::new(Element::I32, &[1]))));
            }
            Op::Conv(..) | Op::Pool { .. } => {
                let scatter = Scatter::new(plan, id);
                buffers.sums = Some(self.scratch(scatter.accumulator, scatter.sums(), false));
            }
            _ => {}
        }
        buffers
    }

    fn state(&mut self, id: NodeId, element: Element, initial: &Option<Constant>) -> Buffer {
        let layout = self.plan[id].layout;
        let part = self.state.allocate(Shaped::new(element, &[layout.slots()]));
        self.initial
            .extend(initial.as_ref().map(|initial| (part.clone(), layout.arrange(initial))));
        Buffer::State(part)
    }

    fn scratch(&mut self, element: Element, count: usize, for_each_frame: bool) -> Buffer {
        let (shaped, stride) = self.shape(element, count, for_each_frame);
        Buffer::Scratch(self.scratch.allocate(shaped), stride)
    }

    /// Scratch that is written before it is read, so it may be what an earlier phase is done with.
    fn signal(
        &mut self,
        id: NodeId,
        element: Element,
        count: usize,
        for_each_frame: bool,
    ) -> Buffer {
        let (plan, (shaped, stride)) = (self.plan, self.shape(element, count, for_each_frame));
        if !for_each_frame {
            return self.scratch(element, count, false);
        }
        let last_phase = plan[id].users.iter().map(|&user| plan[user].phase).max().unwrap_or(0);
        let free = self.held.iter_mut().filter(|(part, until)| {
            *until < plan[id].phase && part.shaped.bytes() >= shaped.bytes()
        });
        if let Some((part, until)) = free.min_by_key(|(part, _)| part.shaped.bytes()) {
            *until = last_phase;
            return Buffer::Scratch(part.reused_for(shaped), stride);
        }
        let part = self.scratch.allocate(shaped);
        self.held.push((part.clone(), last_phase));
        Buffer::Scratch(part, stride)
    }

    /// A buffer's type, and the elements from one frame's values to the next's.
    fn shape(&self, element: Element, count: usize, for_each_frame: bool) -> (Shaped, usize) {
        // An odd number of cache lines, so that the frames do not compete for the same sets.
        let line = CACHE_LINE / element.bytes();
        let stride = (count.div_ceil(line) | 1) * line;
        match for_each_frame {
            true => (Shaped::new(element, &[self.frames * stride]), stride),
            false => (Shaped::new(element, &[count]), 0),
        }
    }
}
