//! `convert-toy-to-llvm`: each toy function is read once, and an `llvm.func` is written beside it.

mod arithmetic;
mod control;
mod io;
mod outline;
mod variables;

use crate::dialect::{self as toy, Arithmetic, Op};
use crate::scalar::{Scalar, constant};
use crate::scopes::Scopes;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, OperationRef, RegionRef, Type, Value, ValueLike};
use mlir_bridge::dialect::{arith, llvm};
use mlir_bridge::source::Address;
use mlir_bridge::{Builder, Editor, Number, OpError, ValueId, View, arguments, blocks, operations};
use std::collections::HashMap;
use variables::Storage;

type Outcome<'c> = Result<(), OpError<'c>>;

/// The state of lowering one function.
struct Lowering<'m, 'c, 'a> {
    function: OperationRef<'c, 'a>,
    /// Where the next op goes, with the location of the toy op that it comes from.
    b: Builder<'c, 'a>,
    /// Where stack slots go, before an op that only marks the place. LLVM promotes to registers
    /// only those of the first block.
    entry: Builder<'c, 'a>,
    /// What each toy value has become. Constants are made anew at each use.
    values: HashMap<ValueId, Value<'c, 'a>>,
    variables: Scopes<'c, Storage<'c, 'a>>,
    stack_array_bytes: i64,
    /// The most bytes that each text value has.
    text_lengths: HashMap<ValueId, i64>,
    /// The memory that a part's caller has made for declarations.
    allocated: HashMap<Address, Storage<'c, 'a>>,
    module: &'m mut Shared,
}

/// The state of lowering a module.
struct Shared {
    /// The number of the global that holds each constant.
    globals: HashMap<Address, usize>,
    outlines: bool,
    parts: usize,
}

/// With `outlines`, no function is left so long that LLVM would be slow to optimise it.
pub fn module<'c: 'a, 'a>(editor: &Editor<'c, 'a>, outlines: bool) -> Outcome<'c> {
    let (mut shared, mut has_program) =
        (Shared { globals: HashMap::new(), outlines, parts: 0 }, false);
    for op in operations(editor.body()).collect::<Vec<_>>() {
        let (name, body, result, is_public) = match Op::cast(op) {
            Some(Op::Program(_)) if has_program => {
                return Err(OpError::new(op, "is the module's second"));
            }
            Some(Op::Program(op)) => {
                ("main".into(), op.body(), Some(Scalar::Int32.r#type(editor.context())), true)
            }
            Some(Op::Func(op)) => (
                symbol(op.sym_name()),
                op.body(),
                op.function_type().result(0).ok(),
                op.sym_visibility().is_none(),
            ),
            Some(_) => return Err(OpError::new(op, "must be inside a toy.program or a toy.func")),
            None => continue,
        };
        has_program |= name == "main";
        let top = editor.before(op);
        let parameters: Vec<_> = blocks(body).flat_map(arguments).collect();
        let types: Vec<_> = parameters.iter().map(ValueLike::r#type).collect();
        let is_large = outlines && outline::weight(op) > outline::LARGEST_INLINED;
        let function =
            top.insert(declaration(top, &name, &types, result, is_public).no_inline(is_large));
        let (b, entry) = enter(top, function, &types);
        let mut lowering = Lowering {
            function,
            b,
            entry,
            values: parameters.into_iter().map(Into::into).zip(b.arguments()).collect(),
            variables: Scopes::new(),
            stack_array_bytes: 0,
            text_lengths: HashMap::new(),
            allocated: HashMap::new(),
            module: &mut shared,
        };
        lowering.region(body)?;
        editor.erase(op);
    }
    if outlines {
        outline::spare_what_stays_long(editor);
    }
    Ok(())
}

/// Gives a function its first block. Returns the places for its code and for its stack slots.
fn enter<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    function: OperationRef<'c, 'a>,
    parameters: &[Type<'c>],
) -> (Builder<'c, 'a>, Builder<'c, 'a>) {
    let first = b.enter(function, 0, parameters);
    let marker = first
        .at(Location::unknown(b.context()))
        .insert(llvm::mlir_zero(Scalar::Bool.r#type(b.context())));
    (first, Builder::before(marker))
}

/// A dot keeps a function apart from any that C has, such as `abort`.
fn symbol(name: &str) -> String {
    format!("toy.{name}")
}

fn declaration<'c: 'a, 'a, 'b>(
    b: Builder<'c, 'a>,
    name: &'b str,
    parameters: &[Type<'c>],
    result: Option<Type<'c>>,
    is_public: bool,
) -> llvm::LLVMFuncOpBuilder<'c, 'a, 'b> {
    let result = result.unwrap_or_else(|| melior::dialect::llvm::r#type::void(b.context()));
    let r#type = llvm::LLVMFunctionType::new(b.context(), result, parameters, false)
        .expect("scalars suit LLVM");
    // gdb finds the end of a prologue by the frame pointer. A debug scope makes a fused location.
    let frame_pointer =
        llvm::FramePointerKindAttr::new(b.context(), llvm::FramePointerKind::All).ok();
    llvm::func(name, r#type)
        .linkage((!is_public).then(|| internal(b)))
        .frame_pointer(frame_pointer.filter(|_| b.location().is_fused()))
}

fn internal<'c: 'a, 'a>(b: Builder<'c, 'a>) -> llvm::LinkageAttr<'c> {
    llvm::LinkageAttr::new(b.context(), llvm::Linkage::Internal)
        .expect("the pass loads the dialect")
}

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    /// Lowers the ops of a region, which is a scope. Gives the condition of an `elif`.
    fn region(&mut self, region: RegionRef<'c, 'a>) -> Result<Option<Value<'c, 'a>>, OpError<'c>> {
        let (scope, ops) =
            (self.variables.enter(), blocks(region).flat_map(operations).collect::<Vec<_>>());
        let rest = if self.module.outlines { self.outline(&ops)? } else { &ops };
        rest.iter().try_for_each(|&op| self.op(op))?;
        self.leave(scope);
        let ending = ops.last().copied().and_then(Op::cast);
        let value = match ending {
            Some(Op::Test(op)) => return Ok(Some(self.value(op.condition()))),
            Some(Op::Exit(op)) => {
                self.call("__toy_flush", &[], None);
                Some(op.status().map_or_else(
                    || self.number(Scalar::Int32, 0),
                    |status| self.converted(status, Scalar::Int32),
                ))
            }
            Some(Op::Return(op)) => op.value().map(|value| self.value(value)),
            _ => return Ok(None),
        };
        self.b.insert(llvm::r#return().arg(value));
        Ok(None)
    }

    fn op(&mut self, op: OperationRef<'c, 'a>) -> Outcome<'c> {
        self.b = self.b.at(op.location());
        let op = match Op::cast(op) {
            Some(op) => op,
            None if arith::ConstantOp::cast(op).is_some() => return Ok(()),
            None => {
                return Err(OpError::new(
                    op,
                    "cannot be lowered: a toy function holds only toy ops and arith.constant",
                ));
            }
        };
        match op {
            Op::Exit(_) | Op::Return(_) | Op::Test(_) => {}
            Op::If(op) => self.conditional(op)?,
            Op::For(op) => self.r#loop(op)?,
            Op::Declare(op) => self.declare(op),
            Op::Assign(op) => self.assign(op),
            Op::Print(op) => self.print(op),
            Op::Abort(_) => self.abort_unless(self.number(Scalar::Bool, 0), ""),
            _ => {
                let value = self.expression(op);
                self.values.extend(
                    op.operation().results().map(|result| Value::from(result).into()).zip(value),
                );
            }
        }
        Ok(())
    }

    fn expression(&mut self, op: Op<'c, 'a>) -> Option<Value<'c, 'a>> {
        Some(match op {
            Op::Call(op) => return self.call_toy(op),
            Op::Compare(op) => self.compare(op),
            Op::Convert(op) => self.converted(op.input(), Scalar::of(op.result())),
            Op::Get(op) => self.get(Scalar::of(op.result())),
            Op::Index(op) => self.index(op),
            Op::Load(op) => self.load(op),
            Op::Text(op) => self.text(op),
            _ => self.arithmetic(Arithmetic::cast(op.operation())?),
        })
    }

    fn call_toy(&mut self, op: toy::CallOp<'c, 'a>) -> Option<Value<'c, 'a>> {
        let inputs: Vec<_> = op.inputs().into_iter().map(|input| self.value(input)).collect();
        self.call(&symbol(op.callee()), &inputs, op.result().map(|result| result.r#type()))
    }

    fn call(
        &self,
        callee: &str,
        inputs: &[Value<'c, 'a>],
        result: Option<Type<'c>>,
    ) -> Option<Value<'c, 'a>> {
        self.b
            .insert(llvm::call(inputs, &[]).callee(callee).result(result))
            .results()
            .next()
            .map(Into::into)
    }

    /// What a toy value has become.
    fn value(&self, value: Value<'c, 'a>) -> Value<'c, 'a> {
        constant(value).map_or_else(
            || self.values[&value.into()],
            |number| self.number(Scalar::of(value), number),
        )
    }

    fn number(&self, scalar: Scalar, number: impl Into<Number>) -> Value<'c, 'a> {
        self.b.value(llvm::mlir_constant(
            self.r#type(scalar),
            scalar.attribute(self.b.context(), number.into()),
        ))
    }

    fn r#type(&self, scalar: Scalar) -> Type<'c> {
        scalar.r#type(self.b.context())
    }

    fn pointer(&self) -> Type<'c> {
        melior::dialect::llvm::r#type::pointer(self.b.context(), 0)
    }

    /// A builder in a new block of the function.
    fn block(&self, arguments: &[Type<'c>]) -> Builder<'c, 'a> {
        self.b.enter(self.function, 0, arguments)
    }
}
