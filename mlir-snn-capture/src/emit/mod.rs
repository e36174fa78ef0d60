//! Writes a network as the step function of a module.

mod arithmetic;
mod layers;
mod moves;
mod states;

use crate::graph::{Constant, Id, Op};
use crate::network::Network;
use crate::record::Site;
use melior::Context;
use melior::ir::{Location, Module, Value};
use mlir_bridge::{Builder, Element, Shaped, defining_op, edit};
use mlir_snn::dialect::arithmetic::Arithmetic;
use mlir_snn::dialect::attributes::{CALL, NODE, STEPS};
use mlir_snn::dialect::{forms, tensor_constant};
use mlir_snn::step::{Label, Step};
use mlir_snn::{Model, call};

/// In the input for a forced unit, this says that PyTorch's value is not known.
pub const UNKNOWN: f32 = f32::MAX;

/// What the module is for.
pub enum Purpose<'p> {
    /// The user's model, which may work only with this many steps.
    Model { layout: &'p call::Layout, steps: Option<usize> },
    /// The check. After the input, it takes a value to use in place of each forced unit's own. After
    /// the results, it gives each forced unit's own value, and then each watched unit's.
    Check { forced: &'p [Id], watched: &'p [Id] },
}

pub fn model(network: &Network, sites: &[Site], purpose: &Purpose) -> mlir_snn::Result<Model> {
    let context = mlir_snn::context();
    let mut module = Module::new(location(&context, &sites[0]));
    edit(&mut module, |editor| {
        let step = Step::new(editor, location(&context, &sites[0]));
        if let Purpose::Model { layout, steps } = purpose {
            let function = mlir_bridge::View::operation(step.function);
            editor.set_attribute::<str>(function, CALL, Some(&layout.to_string()));
            editor.set_attribute::<i64>(function, STEPS, steps.map(|steps| steps as i64));
        }
        let count = network.units.len();
        let mut emitter = Emitter {
            network,
            sites,
            step,
            values: vec![None; count],
            masks: vec![None; count],
            carried: Vec::new(),
        };
        emitter.fill(purpose);
        emitter.step.prune(editor, &[]);
        emitter.step.commit(editor);
        Ok(())
    })?;
    Model::from_module(&module)
}

fn location<'c>(context: &'c Context, site: &Site) -> Location<'c> {
    Location::new(context, &site.file, site.line, 1)
}

fn floats(shape: &[usize]) -> Shaped {
    Shaped::new(Element::F32, shape)
}

struct Emitter<'n, 'c, 'a> {
    network: &'n Network,
    sites: &'n [Site],
    step: Step<'c, 'a>,
    /// Each unit's value as numbers, once it has been written.
    values: Vec<Option<Value<'c, 'a>>>,
    /// The same as `i1`s, for a unit that is true or false.
    masks: Vec<Option<Value<'c, 'a>>>,
    /// Each state, and the unit that is its next value.
    carried: Vec<(Value<'c, 'a>, Id)>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    fn fill(&mut self, purpose: &Purpose) {
        let network = self.network;
        let (forced, watched) = match purpose {
            Purpose::Check { forced, watched } => (*forced, *watched),
            Purpose::Model { .. } => (&[][..], &[][..]),
        };
        let label = Label { is_once: network.is_input_once, ..Label::named("input") };
        let input = self.step.add_input(&floats(&network.frame), label);

        let mut own_values = Vec::new();
        // Constants and pasts are written where they are first used.
        for (id, unit) in network
            .units
            .iter()
            .enumerate()
            .filter(|(_, unit)| !unit.is_past() && unit.op.constant().is_none())
        {
            let mut value = if unit.op == Op::Input { input } else { self.compute(id) };
            if forced.contains(&id) {
                own_values.push(value);
                value = self.force(id, value);
            }
            if let Some((name, op)) = unit.name.as_ref().zip(defining_op(value)) {
                self.builder(id).annotate::<str>(op, NODE, name);
            }
            self.values[id] = Some(value);
        }

        for (index, port) in network.outputs.iter().enumerate() {
            let name =
                if network.outputs.len() == 1 { "output".into() } else { format!("output{index}") };
            let value = self.value(port.unit, &port.shape);
            self.step.add_output(
                value,
                Label { is_once: port.axes.time_axis.is_none(), ..Label::named(name) },
            );
        }
        own_values.extend(watched.iter().map(|&id| self.value(id, &self.shape(id))));
        for (index, value) in own_values.into_iter().enumerate() {
            self.step.add_output(value, Label::named(format!("watched{index}")));
        }
        self.close_states();
    }

    /// Adds an input whose known values replace the unit's own.
    fn force(&mut self, id: Id, own: Value<'c, 'a>) -> Value<'c, 'a> {
        let b = self.builder(id);
        let given = self
            .step
            .add_input(&mlir_snn::dialect::shaped(own), Label::named(format!("forced{id}")));
        let chosen = b.select(b.differs(given, b.like(given, f64::from(UNKNOWN))), given, own);
        // Spikes stay provably 0 or 1, so that the compiler makes the kernels that it makes for the model.
        if self.network[id].op.is_logical() {
            self.keep_mask(id, b.nonzero(chosen))
        } else {
            chosen
        }
    }

    fn compute(&mut self, id: Id) -> Value<'c, 'a> {
        let unit = &self.network[id];
        let value = match &unit.op {
            Op::Unary(op) => self.unary(id, *op),
            Op::Binary(op) => self.binary(id, *op),
            Op::Select => self.select(id),
            Op::Strided { offset, axes } => self.strided(id, *offset, axes),
            Op::Gather(indices) => self.gather(id, indices),
            Op::Concat { rows } => self.concat(id, *rows),
            Op::Linear { inputs } => self.linear(id, *inputs),
            Op::Convolution { window, groups } => self.convolution(id, window, *groups),
            Op::Pool(kind, window) => self.pool(id, *kind, window),
            Op::Reduce { kind, shape, axes } => self.reduce(id, *kind, shape, axes),
            Op::Softmax { shape, axis } => self.softmax(id, shape, *axis),
            Op::MatMul { batch, depth } => self.matmul(id, *batch, *depth),
            Op::Input | Op::Tick | Op::Output | Op::Constant(_) | Op::Past(_) => {
                unreachable!("it is not computed")
            }
        };
        forms::reshape(self.builder(id), value, &self.shape(id))
    }

    fn builder(&self, id: Id) -> Builder<'c, 'a> {
        let b = self.step.builder();
        b.at(location(b.context(), &self.sites[self.network[id].site]))
    }

    /// A unit's shape, with at least one axis.
    fn shape(&self, id: Id) -> Vec<usize> {
        let shape = &self.network[id].shape;
        if shape.is_empty() { vec![1] } else { shape.clone() }
    }

    fn value(&mut self, id: Id, shape: &[usize]) -> Value<'c, 'a> {
        if let Some(constant) = self.network[id].op.constant() {
            return constant_tensor(self.builder(id), constant, shape);
        }
        let value = self.values[id].unwrap_or_else(|| self.past(id));
        self.values[id] = Some(value);
        forms::reshape(self.builder(id), value, shape)
    }

    fn operand(&mut self, id: Id, position: usize, shape: &[usize]) -> Value<'c, 'a> {
        self.value(self.network[id].operands[position], shape)
    }
}

fn elements(constant: &Constant, shape: &[usize]) -> mlir_bridge::Constant {
    mlir_bridge::Constant::from_vec(floats(shape), constant.to_vec(shape.iter().product()))
}

fn constant_tensor<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    constant: &Constant,
    shape: &[usize],
) -> Value<'c, 'a> {
    match constant.uniform() {
        Some(number) => b.constant(floats(shape).tensor(b.context()), f64::from(number)),
        None => tensor_constant(b, &elements(constant, shape)),
    }
}

fn integer_tensor<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    integers: Vec<u32>,
    shape: &[usize],
) -> Value<'c, 'a> {
    tensor_constant(b, &mlir_bridge::Constant::from_vec(Shaped::new(Element::I32, shape), integers))
}

fn signed(sizes: Vec<usize>) -> Vec<i64> {
    sizes.into_iter().map(|size| size as i64).collect()
}
