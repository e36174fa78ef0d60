//! The functions that a compiled network is called by, whichever lowering made them.
//!
//! ```text
//! @snn_reset(state)
//! @snn_step(inputs..., outputs..., state, scratch)
//! @snn_run(inputs..., outputs..., states, scratch, samples, steps)
//! ```
//!
//! A module has `snn_reset` and one of the other two. `snn_run` takes at most `snn.frames` frames,
//! of at most `snn.samples` samples, one after another. It takes one state for each sample, and for
//! a port that is given or taken once, one frame for each sample. State and scratch are plain bytes, aligned
//! to 8 and best to 64. The scratch must be zeros at first, and may serve any state after that.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::constants::{define_global, load_global};
use crate::dialect::types::shaped;
use melior::ir::{OperationRef, Type, Value};
use mlir_bridge::dialect::{func, memref};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Builder, Constant, Element, Shaped, operations};

/// The attributes that hold an [`Interface`], in the order of its fields.
const SIZES: [&str; 4] = ["snn.state_bytes", "snn.scratch_bytes", "snn.frames", "snn.samples"];

pub const RESET_FUNCTION: &str = "snn_reset";

/// What a caller must know of the entry points.
#[derive(Clone, Copy, Debug)]
pub struct Interface {
    pub state_bytes: usize,
    pub scratch_bytes: usize,
    /// The most frames that one call takes.
    pub frames: usize,
    /// The most samples that one call takes.
    pub samples: usize,
}

/// Hands out parts of a block of bytes.
#[derive(Clone, Copy)]
pub struct Arena {
    bytes: usize,
    alignment: usize,
}

/// A part of an [`Arena`].
#[derive(Clone)]
pub struct Part {
    pub offset: usize,
    pub shaped: Shaped,
}

/// The arguments of `snn_step` or `snn_run`.
pub struct Arguments<'c, 'a> {
    /// Inputs, then outputs. Each is flat, frame after frame.
    pub ports: Vec<Value<'c, 'a>>,
    pub state: Value<'c, 'a>,
    pub scratch: Value<'c, 'a>,
    /// The numbers of samples and steps, for `snn_run`.
    pub extent: Option<[Value<'c, 'a>; 2]>,
}

impl Arena {
    /// Parts start on multiples of `alignment`, which is a multiple of 8.
    pub fn new(alignment: usize) -> Self {
        Self { bytes: 0, alignment }
    }

    pub fn allocate(&mut self, shaped: Shaped) -> Part {
        let offset = self.bytes;
        self.bytes += shaped.bytes().next_multiple_of(self.alignment);
        Part { offset, shaped }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Part {
    /// Views the part of the arena that starts `shift` bytes into `memory`.
    pub fn view<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        memory: Value<'c, 'a>,
        shift: Option<Value<'c, 'a>>,
    ) -> Value<'c, 'a> {
        let offset = shift.map_or_else(|| b.index(self.offset), |shift| b.plus(shift, self.offset));
        b.value(memref::view(self.shaped.memref(b.context()), memory, offset, &[]))
    }
}

impl Interface {
    /// Reads what [`Self::note_on`] wrote.
    pub fn noted_on(function: OperationRef) -> Option<Self> {
        let [state_bytes, scratch_bytes, frames, samples] =
            SIZES.map(|name| usize::try_from(attribute::<i64>(function, name)?).ok());
        Some(Self {
            state_bytes: state_bytes?,
            scratch_bytes: scratch_bytes?,
            frames: frames?,
            samples: samples?,
        })
    }

    /// That of a module that holds nothing but one lowered network.
    pub fn of(module: &melior::ir::Module) -> Self {
        operations(module.body()).find_map(Self::noted_on).expect("both lowerings define one")
    }

    pub fn note_on<'c: 'a, 'a>(self, b: Builder<'c, 'a>, function: OperationRef<'c, 'a>) {
        let sizes = [self.state_bytes, self.scratch_bytes, self.frames, self.samples];
        for (name, size) in SIZES.into_iter().zip(sizes) {
            b.annotate::<i64>(function, name, size as i64);
        }
    }

    pub fn function_name(self) -> &'static str {
        if self.frames == 1 { "snn_step" } else { "snn_run" }
    }

    /// Defines `snn_step` or `snn_run`, whose body `fill` writes.
    pub fn define<'c: 'a, 'a>(
        self,
        module: Builder<'c, 'a>,
        ports: &[Shaped],
        fill: impl FnOnce(Builder<'c, 'a>, Arguments<'c, 'a>),
    ) {
        let context = module.context();
        let flat = |element, count| Shaped::new(element, &[count]).memref(context);
        let mut types: Vec<_> =
            ports.iter().map(|port| flat(port.element, self.frames * port.count())).collect();
        types.extend(
            [self.samples * self.state_bytes, self.scratch_bytes]
                .map(|bytes| flat(Element::I8, bytes)),
        );
        if self.frames > 1 {
            types.extend([Type::index(context); 2]);
        }
        let (function, b) = module.function(self.function_name(), &types);
        self.note_on(b, function);
        let mut ports_and_rest = b.arguments();
        let rest = ports_and_rest.split_off(ports.len());
        let extent = rest[2..].try_into().ok();
        fill(b, Arguments { ports: ports_and_rest, state: rest[0], scratch: rest[1], extent });
        b.insert(func::r#return(&[]));
    }

    /// Defines `snn_reset`, which zeroes the state and then gives these parts their values.
    pub fn define_reset<'c: 'a, 'a>(
        self,
        module: Builder<'c, 'a>,
        initial: &[(Part, Constant)],
    ) -> OperationRef<'c, 'a> {
        let context = module.context();
        let name = |index| format!("snn_initial_{index}");
        for (index, (_, constant)) in initial.iter().enumerate() {
            define_global(module, &name(index), constant, None);
        }
        let (function, b) = module.function(
            RESET_FUNCTION,
            &[Shaped::new(Element::I8, &[self.state_bytes]).memref(context)],
        );
        let state = b.arguments()[0];
        clear(b, state);
        for (index, (part, constant)) in initial.iter().enumerate() {
            b.insert(memref::copy(
                load_global(b, &name(index), constant.shaped()),
                part.view(b, state, None),
            ));
        }
        b.insert(func::r#return(&[]));
        function
    }
}

/// Zeroes a block of bytes. LLVM makes the loop a `memset`.
pub fn clear<'c: 'a, 'a>(b: Builder<'c, 'a>, memory: Value<'c, 'a>) {
    b.repeat(b.up_to(b.index(shaped(memory).count())), |b, offset| {
        b.insert(memref::store(b.constant(Element::I8.r#type(b.context()), 0), memory, &[offset]));
    });
}
