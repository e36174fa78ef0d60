//! Rewrite patterns, folds, and the greedy driver.

use crate::diagnostics::{capture, guard};
use crate::ir::context_of;
use crate::ods::hooks::PatternSet;
use crate::view::Rebind;
use crate::{Editor, Error, OpError, View, shim};
use melior::StringRef;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Module, OperationRef, Value};
use mlir_sys::{MlirOperation, MlirRewriterBase};
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Body = dyn for<'c, 'a> Fn(&Editor<'c, 'a>, OperationRef<'c, 'a>) -> Option<()> + Send + Sync;

/// A rewrite: a Rust function, or `Pat<>` rules from a dialect's `rules` module.
#[derive(Clone)]
pub struct Pattern(Source);

#[derive(Clone)]
enum Source {
    Written { roots: &'static [&'static str], benefit: u16, body: Arc<Body> },
    Declared(extern "C" fn(PatternSet, usize), usize),
    Polynomial(&'static str),
}

/// What a dialect's `fold` makes of an op.
pub enum Folded<'c, 'a> {
    /// Its result is this constant.
    Constant(Attribute<'c>),
    /// Its result is this value, of the same type.
    Value(Value<'c, 'a>),
    /// One of those for each of several results.
    Each(Vec<Self>),
}

/// A written pattern, as one pattern set owns it.
struct Instance {
    body: Arc<Body>,
    /// A pattern that has failed is not run again, as it might never stop.
    has_failed: AtomicBool,
}

impl Pattern {
    /// A pattern that is tried on each op that `V` views, as in `Pattern::new::<arith::AddIOp>(f)`.
    ///
    /// `body` gives `None` where it does not match. It makes all changes through the editor, and
    /// leaves alone what lies outside the op that the driver runs on. A panic becomes a diagnostic.
    pub fn new<V: View<'static, 'static> + for<'c, 'a> Rebind<'c, 'a>>(
        body: impl for<'c, 'a> Fn(&Editor<'c, 'a>, <V as Rebind<'c, 'a>>::View) -> Option<()>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let body: Arc<Body> = Arc::new(move |editor, op| body(editor, View::cast(op)?));
        Self(Source::Written { roots: V::NAMES, benefit: 1, body })
    }

    /// Upstream's pattern that turns a math op, such as `math.exp`, into a polynomial. That works on
    /// a whole vector of `f32`s, where the maths library takes one number at a time.
    pub fn polynomial(op: &'static str) -> Self {
        Self(Source::Polynomial(op))
    }

    /// Patterns of higher benefit are tried first. It is 1 by default; a `Pat<>` states its own.
    pub fn benefit(mut self, value: u16) -> Self {
        if let Source::Written { benefit, .. } = &mut self.0 {
            // The highest value means "never".
            *benefit = value.min(u16::MAX - 1);
        }
        self
    }

    #[doc(hidden)]
    pub fn declared(add: extern "C" fn(PatternSet, usize), index: usize) -> Self {
        Self(Source::Declared(add, index))
    }

    pub(crate) fn add_to(&self, set: PatternSet) {
        let (roots, benefit, body) = match &self.0 {
            Source::Declared(add, index) => return add(set, *index),
            Source::Polynomial(op) => {
                // SAFETY: the set is valid, and the name is static.
                return unsafe {
                    shim::mlirBridgeAddMathPolynomial(set.0, StringRef::new(op).to_raw())
                };
            }
            Source::Written { roots, benefit, body } => (roots, benefit, body),
        };
        for root in if roots.is_empty() { &[""][..] } else { roots } {
            let instance = Box::new(Instance { body: body.clone(), has_failed: false.into() });
            let pattern = shim::MlirBridgePattern {
                root: StringRef::new(root).to_raw(),
                benefit: (*benefit).into(),
                data: Box::into_raw(instance).cast(),
                rewrite: Some(run),
                destroy: Some(destroy),
            };
            // SAFETY: the set is valid, and takes over the data that the callbacks expect.
            unsafe { shim::mlirBridgeAddPattern(set.0, pattern) }
        }
    }
}

/// Applies the patterns, folds, and erases dead ops, until nothing changes.
pub fn rewrite(module: &mut Module, patterns: &[Pattern]) -> Result<(), Error> {
    crate::verify(module)?;
    rewrite_within(module.as_operation(), patterns)
}

/// The caller must hold the only reference into the op.
pub(crate) fn rewrite_within(op: OperationRef, mut patterns: &[Pattern]) -> Result<(), Error> {
    unsafe extern "C" fn fill(set: *mut c_void, data: *mut c_void) {
        // SAFETY: the data is the slice below.
        unsafe { *data.cast::<&[Pattern]>() }
            .iter()
            .for_each(|pattern| pattern.add_to(PatternSet(set)));
    }
    let apply = || {
        // SAFETY: the op is valid, and the callback is given its own data.
        Some(unsafe {
            shim::mlirBridgeApplyPatterns(op.to_raw(), Some(fill), (&raw mut patterns).cast())
        })
    };
    match capture(context_of(op.location()), apply)? {
        true => Ok(()),
        false => Err(OpError::new(op, "is still changing: the patterns do not converge").into()),
    }
}

unsafe extern "C" fn run(data: *mut c_void, op: MlirOperation, rewriter: MlirRewriterBase) -> bool {
    // SAFETY: `add_to` set the data, and the driver lends the op to this call alone.
    let (instance, op) = unsafe { (&*data.cast::<Instance>(), OperationRef::from_raw(op)) };
    if instance.has_failed.load(Relaxed) {
        return false;
    }
    let outcome = guard(op.location(), || {
        // Once the op may be gone, the driver must hear of success, or it would try another pattern.
        Editor::in_pattern(op, rewriter, |editor, op| {
            Ok((instance.body)(editor, op).is_some() || editor.has_changed())
        })
    });
    instance.has_failed.fetch_or(outcome.is_none(), Relaxed);
    outcome.unwrap_or(true)
}

unsafe extern "C" fn destroy(data: *mut c_void) {
    // SAFETY: `add_to` made the box, and the set gives it back once.
    drop(unsafe { Box::from_raw(data.cast::<Instance>()) });
}
