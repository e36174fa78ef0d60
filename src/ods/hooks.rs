//! The callbacks by which a dialect's glue reaches the functions that its author wrote.

use super::parts::raw_or_null;
use crate::diagnostics::{guard, panic_message};
use crate::ir::context_of;
use crate::{Complaint, Folded, OpError, Pattern, Symbols, shim};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Location, Operation, OperationRef, Type, TypeLike, Value, ValueLike};
use melior::{Context, StringRef};
use mlir_sys::{
    MlirAttribute, MlirContext, MlirLocation, MlirOperation, MlirStringCallback, MlirStringRef,
    MlirType, MlirValue,
};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null;

type Verdict<'c> = Result<(), Complaint<'c>>;

/// A dialect's `Hooks` on untyped ops. The glue calls only those that ODS declares.
pub trait Untyped {
    fn verify<'c: 'a, 'a>(_: OperationRef<'c, 'a>) -> Verdict<'c> {
        Err("has no verifier".into())
    }

    fn verify_regions<'c: 'a, 'a>(_: OperationRef<'c, 'a>) -> Verdict<'c> {
        Err("has no verifier".into())
    }

    fn verify_symbol_uses<'c: 'a, 'a>(_: OperationRef<'c, 'a>, _: Symbols<'c, 'a>) -> Verdict<'c> {
        Err("has no verifier".into())
    }

    fn infer_result_types<'c: 'a, 'a>(
        _: OperationRef<'c, 'a>,
    ) -> Result<Vec<Type<'c>>, Complaint<'c>> {
        Err("cannot infer its result types".into())
    }

    fn fold<'c: 'a, 'a>(
        _: OperationRef<'c, 'a>,
        _: &[Option<Attribute<'c>>],
    ) -> Option<Folded<'c, 'a>> {
        None
    }

    fn materialize_constant<'c>(
        _: Attribute<'c>,
        _: Type<'c>,
        _: Location<'c>,
    ) -> Option<Operation<'c>> {
        None
    }

    fn canonicalizers() -> Vec<Pattern> {
        Vec::new()
    }

    fn verify_parameters(name: &str, parameters: &[Option<Attribute>]) -> Result<(), String>;

    /// Calls a function of a rule. A predicate gives `None` for false.
    fn call<'c: 'a, 'a>(
        context: &'c Context,
        name: &str,
        arguments: Arguments<'c, 'a>,
    ) -> Option<Attribute<'c>>;
}

/// A C++ `RewritePatternSet`, for the length of one call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct PatternSet(pub(crate) *mut c_void);

/// The values, types and attributes that a rule passes to a function.
pub struct Arguments<'c, 'a>(&'a [*const c_void], PhantomData<Value<'c, 'a>>);

impl Arguments<'_, '_> {
    /// # Safety
    ///
    /// `T` must be melior's handle for what the rule passed there.
    pub unsafe fn get<T: Copy>(&self, index: usize) -> T {
        // SAFETY: each of those handles is one pointer.
        unsafe { std::mem::transmute_copy(&self.0[index]) }
    }
}

type AddType = unsafe extern "C" fn(MlirType, *mut c_void);

#[repr(C)]
struct FoldedResult(MlirAttribute, MlirValue);

/// Mirrors `mlir_ods::Hooks`.
#[repr(C)]
pub struct Table {
    verify: unsafe extern "C" fn(MlirOperation) -> bool,
    verify_regions: unsafe extern "C" fn(MlirOperation) -> bool,
    verify_symbol_uses: unsafe extern "C" fn(MlirOperation, *mut c_void) -> bool,
    verify_parameters: unsafe extern "C" fn(
        MlirStringRef,
        *const MlirAttribute,
        usize,
        MlirStringCallback,
        *mut c_void,
    ) -> bool,
    infer_result_types: unsafe extern "C" fn(MlirOperation, AddType, *mut c_void) -> bool,
    fold: unsafe extern "C" fn(MlirOperation, *const MlirAttribute, *mut FoldedResult) -> bool,
    materialize_constant:
        unsafe extern "C" fn(MlirAttribute, MlirType, MlirLocation) -> MlirOperation,
    canonicalizers: unsafe extern "C" fn(PatternSet, MlirContext),
    call: unsafe extern "C" fn(
        MlirStringRef,
        *const *const c_void,
        usize,
        MlirContext,
    ) -> MlirAttribute,
}

impl Table {
    pub const fn of<D: Untyped>() -> Self {
        Self {
            verify: verify::<D>,
            verify_regions: verify_regions::<D>,
            verify_symbol_uses: verify_symbol_uses::<D>,
            verify_parameters: verify_parameters::<D>,
            infer_result_types: infer_result_types::<D>,
            fold: fold::<D>,
            materialize_constant: materialize_constant::<D>,
            canonicalizers: canonicalizers::<D>,
            call: call::<D>,
        }
    }
}

/// # Safety
///
/// The op must be valid during the call.
unsafe fn check<'c: 'a, 'a>(
    op: MlirOperation,
    body: impl FnOnce(OperationRef<'c, 'a>) -> Verdict<'c>,
) -> bool {
    // SAFETY: the caller vouches for it.
    let op = unsafe { OperationRef::from_raw(op) };
    guard(op.location(), || body(op).map_err(|complaint| complaint.about(op))).is_some()
}

/// # Safety
///
/// There must be `count` attributes, each valid or null.
unsafe fn attributes<'c>(first: *const MlirAttribute, count: usize) -> Vec<Option<Attribute<'c>>> {
    // SAFETY: the caller vouches for them.
    (0..count).map(|index| unsafe { Attribute::from_option_raw(*first.add(index)) }).collect()
}

unsafe extern "C" fn verify<D: Untyped>(op: MlirOperation) -> bool {
    // SAFETY: the verifier lends the op.
    unsafe { check(op, D::verify) }
}

unsafe extern "C" fn verify_regions<D: Untyped>(op: MlirOperation) -> bool {
    // SAFETY: the verifier lends the op.
    unsafe { check(op, D::verify_regions) }
}

unsafe extern "C" fn verify_symbol_uses<D: Untyped>(
    op: MlirOperation,
    tables: *mut c_void,
) -> bool {
    // SAFETY: the verifier lends the op and its collection of tables.
    unsafe { check(op, |op| D::verify_symbol_uses(op, Symbols::cached(op, tables))) }
}

unsafe extern "C" fn verify_parameters<D: Untyped>(
    name: MlirStringRef,
    first: *const MlirAttribute,
    count: usize,
    complain: MlirStringCallback,
    data: *mut c_void,
) -> bool {
    // SAFETY: the glue lends the name and that many parameters.
    let (name, parameters) =
        unsafe { (String::from_utf8_lossy(shim::bytes(name)), attributes(first, count)) };
    let outcome = catch_unwind(AssertUnwindSafe(|| D::verify_parameters(&name, &parameters)));
    let Err(message) = outcome.unwrap_or_else(|panic| Err(panic_message(&*panic))) else {
        return true;
    };
    // SAFETY: the callback is given its own data, and copies the message.
    complain.inspect(|complain| unsafe { complain(StringRef::new(&message).to_raw(), data) });
    false
}

unsafe extern "C" fn infer_result_types<D: Untyped>(
    draft: MlirOperation,
    add: AddType,
    data: *mut c_void,
) -> bool {
    // SAFETY: the glue lends the draft, and the callback is given its own data.
    unsafe {
        check(draft, |draft| {
            D::infer_result_types(draft)?.iter().for_each(|r#type| add(r#type.to_raw(), data));
            Ok(())
        })
    }
}

unsafe extern "C" fn fold<D: Untyped>(
    op: MlirOperation,
    constants: *const MlirAttribute,
    results: *mut FoldedResult,
) -> bool {
    // SAFETY: the folder lends the op.
    let op = unsafe { OperationRef::from_raw(op) };
    // SAFETY: it passes an attribute or null for each operand.
    let constants = unsafe { attributes(constants, op.operand_count()) };
    let folded = guard(op.location(), || {
        let Some(folded) = D::fold(op, &constants) else { return Ok(None) };
        let each = if let Folded::Each(each) = folded { each } else { vec![folded] };
        let raw = |(folded, result): (&Folded, Value)| match folded {
            Folded::Constant(constant) => {
                Some(FoldedResult(raw_or_null(Some(*constant)), MlirValue { ptr: null() }))
            }
            Folded::Value(value) if value.r#type() == result.r#type() => {
                Some(FoldedResult(raw_or_null(None), value.to_raw()))
            }
            _ => None,
        };
        let raw: Option<Vec<_>> = each.iter().zip(op.results().map(Into::into)).map(raw).collect();
        let raw = raw.filter(|_| each.len() == op.result_count());
        raw.map(Some)
            .ok_or_else(|| OpError::new(op, "was folded to other types than its results have"))
    });
    let Some(folded) = folded.flatten() else { return false };
    // SAFETY: there is room for each result, and just as many were made.
    unsafe { results.copy_from_nonoverlapping(folded.as_ptr(), folded.len()) };
    true
}

unsafe extern "C" fn materialize_constant<D: Untyped>(
    value: MlirAttribute,
    r#type: MlirType,
    location: MlirLocation,
) -> MlirOperation {
    // SAFETY: the folder passes valid ones.
    let (value, r#type, location) = unsafe {
        (Attribute::from_raw(value), Type::from_raw(r#type), Location::from_raw(location))
    };
    let op = guard(location, || Ok(D::materialize_constant(value, r#type, location))).flatten();
    let op = op.filter(|op| {
        op.result_count() == 1 && op.results().all(|result| result.r#type() == r#type)
    });
    op.map_or(MlirOperation { ptr: std::ptr::null_mut() }, Operation::into_raw)
}

unsafe extern "C" fn canonicalizers<D: Untyped>(set: PatternSet, context: MlirContext) {
    // SAFETY: the set's context is valid.
    let patterns = guard(unsafe { nowhere(context) }, || Ok(D::canonicalizers()));
    patterns.iter().flatten().for_each(|pattern| pattern.add_to(set));
}

unsafe extern "C" fn call<D: Untyped>(
    name: MlirStringRef,
    first: *const *const c_void,
    count: usize,
    context: MlirContext,
) -> MlirAttribute {
    // SAFETY: the glue lends the name, that many arguments, and their context.
    let (name, arguments, location) = unsafe {
        (
            String::from_utf8_lossy(shim::bytes(name)),
            std::slice::from_raw_parts(first, count),
            nowhere(context),
        )
    };
    raw_or_null(
        guard(location, || {
            Ok(D::call(context_of(location), &name, Arguments(arguments, PhantomData)))
        })
        .flatten(),
    )
}

/// # Safety
///
/// The context must live for `'c`.
unsafe fn nowhere<'c>(context: MlirContext) -> Location<'c> {
    // SAFETY: the caller vouches for it.
    unsafe { Location::from_raw(mlir_sys::mlirLocationUnknownGet(context)) }
}
