//! The types and attributes that ODS defines, reached through their glue.

#![allow(missing_docs, reason = "only generated code uses these")]

use super::{Codec, IntegerEnum};
use crate::diagnostics::capture;
use crate::{Error, shim};
use melior::ir::{Attribute, AttributeLike, Type, TypeLike};
use melior::{Context, StringRef};
use mlir_sys::{MlirAttribute, MlirContext, MlirType};
use std::ffi::c_void;
use std::fmt::Display;
use std::marker::PhantomData;

/// The glue of one class. Mirrors `mlir_ods::Definition`.
#[repr(C)]
pub struct Definition {
    is_a: unsafe extern "C" fn(*const c_void) -> bool,
    make: unsafe extern "C" fn(MlirContext, *const MlirAttribute) -> *const c_void,
    parameter: unsafe extern "C" fn(*const c_void, usize) -> MlirAttribute,
}

/// melior's `Type` or `Attribute`.
pub trait Handle<'c>: Copy + Display {
    fn pointer(self) -> *const c_void;

    /// # Safety
    ///
    /// It must point to one of these, in a context that lives for `'c`.
    unsafe fn from_pointer(ptr: *const c_void) -> Self;
}

macro_rules! handle {
    ($handle:ident $raw:ident) => {
        impl<'c> Handle<'c> for $handle<'c> {
            fn pointer(self) -> *const c_void {
                self.to_raw().ptr
            }

            unsafe fn from_pointer(ptr: *const c_void) -> Self {
                // SAFETY: the caller vouches for it.
                unsafe { Self::from_raw($raw { ptr }) }
            }
        }
    };
}

handle!(Type MlirType);
handle!(Attribute MlirAttribute);

/// A generated type or attribute. Only [`definition!`](crate::definition) implements it.
pub trait Defined<'c>: Copy + Into<Self::Handle> {
    type Handle: Handle<'c>;

    fn glue() -> &'static Definition;

    /// # Safety
    ///
    /// The handle must be of this class.
    unsafe fn from_handle(handle: Self::Handle) -> Self;
}

/// An `EnumAttr`.
pub trait EnumAttribute<'c>: Defined<'c, Handle = Attribute<'c>> {
    type Enum: IntegerEnum;
}

/// The codec of the enum in an `EnumAttr`.
pub struct ValueOf<A>(PhantomData<A>);

impl<'c, A: EnumAttribute<'c>> Codec<'c> for ValueOf<A> {
    type Value<'b>
        = A::Enum
    where
        'c: 'b;
    type Decoded = A::Enum;

    fn encode<'b>(context: &'c Context, value: A::Enum) -> Attribute<'c>
    where
        'c: 'b,
    {
        let made = construct::<A, 1>(context, [Some(A::Enum::encode(context, value))]);
        made.expect("the attribute admits each value of its enum").into()
    }

    fn decode(attribute: Attribute<'c>) -> Option<A::Enum> {
        parameter::<A::Enum, A>(try_cast(attribute)?, 0)
    }
}

fn try_cast<'c, D: Defined<'c>>(handle: D::Handle) -> Option<D> {
    // SAFETY: the handle is valid, and is wrapped only if it is of the class.
    unsafe { (D::glue().is_a)(handle.pointer()).then(|| D::from_handle(handle)) }
}

pub fn cast<'c, D: Defined<'c>>(handle: D::Handle, name: &str) -> Result<D, Error> {
    try_cast(handle)
        .ok_or_else(|| Error::WrongCast { expected: name.into(), found: handle.to_string() })
}

pub fn encode<'c: 'b, 'b, C: Codec<'c> + ?Sized>(
    context: &'c Context,
    value: Option<C::Value<'b>>,
) -> Option<Attribute<'c>> {
    value.map(|value| C::encode(context, value))
}

pub fn make<'c, D: Defined<'c>, const N: usize>(
    context: &'c Context,
    dialect: &'static str,
    parameters: impl FnOnce() -> [Option<Attribute<'c>>; N],
) -> Result<D, Error> {
    // SAFETY: both arguments outlive the call.
    if !unsafe {
        shim::mlirBridgeIsDialectLoaded(context.to_raw(), StringRef::new(dialect).to_raw())
    } {
        return Err(Error::DialectNotLoaded(dialect));
    }
    capture(context, || construct(context, parameters()))
}

fn construct<'c, D: Defined<'c>, const N: usize>(
    context: &'c Context,
    parameters: [Option<Attribute<'c>>; N],
) -> Option<D> {
    let parameters = parameters.map(super::parts::raw_or_null);
    // SAFETY: generated callers pass each parameter. The glue checks them, and gives null or its class.
    unsafe {
        let made = (D::glue().make)(context.to_raw(), parameters.as_ptr());
        (!made.is_null()).then(|| D::from_handle(D::Handle::from_pointer(made)))
    }
}

pub fn parameter<'c, C: Codec<'c> + ?Sized, D: Defined<'c>>(
    owner: D,
    index: usize,
) -> Option<C::Decoded> {
    // SAFETY: the owner is of the glue's class, which gives null for what it cannot read.
    C::decode(unsafe {
        Attribute::from_option_raw((D::glue().parameter)(owner.into().pointer(), index))
    }?)
}

/// The conversions of a generated type or attribute.
#[doc(hidden)]
#[macro_export]
macro_rules! definition {
    ($name:ident, $handle:ident, $symbol:ident) => {
        impl<'c> ods::Defined<'c> for $name<'c> {
            type Handle = ods::$handle<'c>;

            #[inline]
            fn glue() -> &'static ods::Definition {
                unsafe extern "C" {
                    safe static $symbol: ods::Definition;
                }
                &$symbol
            }

            #[inline]
            unsafe fn from_handle(handle: Self::Handle) -> Self {
                Self(handle)
            }
        }

        impl<'c> From<$name<'c>> for ods::$handle<'c> {
            #[inline]
            fn from(value: $name<'c>) -> Self {
                value.0
            }
        }

        impl<'c> TryFrom<ods::$handle<'c>> for $name<'c> {
            type Error = ods::Error;

            #[inline]
            fn try_from(handle: ods::$handle<'c>) -> Result<Self, ods::Error> {
                ods::cast(handle, stringify!($name))
            }
        }

        impl<'c> ods::Codec<'c> for $name<'c> {
            type Value<'b>
                = Self
            where
                'c: 'b;
            type Decoded = Self;

            #[inline]
            fn encode<'b>(context: &'c ods::Context, value: Self) -> ods::Attribute<'c>
            where
                'c: 'b,
            {
                <ods::$handle as ods::Codec>::encode(context, value.0)
            }

            #[inline]
            fn decode(attribute: ods::Attribute<'c>) -> Option<Self> {
                <ods::$handle as ods::Codec>::decode(attribute)?.try_into().ok()
            }
        }

        impl ::std::fmt::Display for $name<'_> {
            #[inline]
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, formatter)
            }
        }
    };
}
