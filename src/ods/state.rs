//! Gathers the parts of an op that is being built.

#![allow(missing_docs, reason = "only generated code uses these")]

use super::Codec;
use super::parts::{Key, OPERAND_SIZES, RESULT_SIZES, store};
use crate::ir::context_of;
use crate::{Error, shim};
use melior::StringRef;
use melior::ir::operation::OperationLike;
use melior::ir::{
    Attribute, AttributeLike, BlockRef, Location, Operation, Type, TypeLike, Value, ValueLike,
};
use mlir_sys::{MlirBlock, MlirType, MlirValue};
use smallvec::SmallVec;
use std::ffi::c_void;

/// An op under construction.
pub struct State<'c> {
    name: &'static str,
    registered: *const c_void,
    location: Location<'c>,
    results: SmallVec<[MlirType; 2]>,
    operands: SmallVec<[MlirValue; 6]>,
    successors: SmallVec<[MlirBlock; 2]>,
    attributes: SmallVec<[(Key<'static>, Attribute<'c>); 4]>,
    result_sizes: SmallVec<[i32; 4]>,
    operand_sizes: SmallVec<[i32; 8]>,
    regions: usize,
    infers: bool,
}

impl<'c> State<'c> {
    #[inline]
    pub fn new(name: &'static str, location: Location<'c>) -> Result<Self, Error> {
        // SAFETY: both arguments outlive the call, and an unknown op comes back as null.
        let registered =
            unsafe { shim::mlirBridgeLookUpOp(location.to_raw(), StringRef::new(name).to_raw()) };
        if registered.is_null() {
            return Err(Error::DialectNotLoaded(name));
        }
        Ok(Self {
            name,
            registered,
            location,
            results: SmallVec::new(),
            operands: SmallVec::new(),
            successors: SmallVec::new(),
            attributes: SmallVec::new(),
            result_sizes: SmallVec::new(),
            operand_sizes: SmallVec::new(),
            regions: 0,
            infers: false,
        })
    }

    #[inline]
    pub fn results(&mut self, group: &[Type<'c>]) {
        self.result_sizes.push(group.len() as i32);
        group.iter().for_each(|r#type| self.results.push(r#type.to_raw()));
    }

    #[inline]
    pub fn operands(&mut self, group: &[Value<'c, '_>]) {
        self.operand_sizes.push(group.len() as i32);
        group.iter().for_each(|value| self.operands.push(value.to_raw()));
    }

    pub fn nested_operands(&mut self, sizes: &'static str, lists: &[&[Value<'c, '_>]]) {
        self.operands(&lists.concat());
        self.store_sizes(sizes, &lists.iter().map(|list| list.len() as i32).collect::<Vec<_>>());
    }

    pub fn successors(&mut self, group: &[BlockRef<'c, '_>]) {
        self.successors.extend(group.iter().map(|block| block.to_raw()));
    }

    #[inline]
    pub fn regions(&mut self, count: usize) {
        self.regions += count;
    }

    #[inline]
    pub fn attribute<'b, C: Codec<'c> + ?Sized>(
        &mut self,
        key: Key<'static>,
        value: Option<C::Value<'b>>,
    ) where
        'c: 'b,
    {
        if let Some(value) = value {
            self.attributes.push((key, C::encode(context_of(self.location), value)));
        }
    }

    pub fn store_operand_sizes(&mut self) {
        self.store_sizes(OPERAND_SIZES, &self.operand_sizes.clone());
    }

    pub fn store_result_sizes(&mut self) {
        self.store_sizes(RESULT_SIZES, &self.result_sizes.clone());
    }

    fn store_sizes(&mut self, name: &'static str, sizes: &[i32]) {
        self.attribute::<[i32]>(Key::Attribute(name), Some(sizes));
    }

    #[inline]
    pub fn result_like(&mut self, operand: Value<'c, '_>) {
        self.results(&[operand.r#type()]);
    }

    pub fn result_like_attribute(&mut self, name: &str) {
        let found = self.attributes.iter().find(|(key, _)| key.name() == name);
        self.results(found.map(|(_, attribute)| attribute.r#type()).as_slice());
    }

    pub fn check_operands(
        &self,
        group: usize,
        operand: &'static str,
        test: fn(&Type<'c>) -> bool,
    ) -> Result<(), Error> {
        let start = self.operand_sizes[..group].iter().sum::<i32>() as usize;
        // SAFETY: these values were given to `operands`, by a builder that still borrows them.
        let mut types = self.operands[start..][..self.operand_sizes[group] as usize]
            .iter()
            .map(|&raw| unsafe { Value::from_raw(raw) }.r#type());
        types
            .all(|r#type| test(&r#type))
            .then_some(())
            .ok_or(Error::WrongKind { op: self.name, part: operand })
    }

    pub fn infer_results(&mut self) {
        self.infers = true;
    }

    #[inline]
    pub fn finish(&mut self) -> Result<Operation<'c>, Error> {
        if self.infers {
            self.infer()?;
        }
        self.create()
    }

    /// Inference reads properties, which only an op can hold, so it gets a draft without results.
    fn infer(&mut self) -> Result<(), Error> {
        let draft = self.create()?;
        // SAFETY: the draft is valid, and the callback is given its own data.
        let (succeeded, types) = shim::gather(|add, data| unsafe {
            shim::mlirBridgeInferResultTypes(draft.to_raw(), add, data)
        });
        self.results.extend(types);
        succeeded.then_some(()).ok_or(Error::ResultTypes(self.name))
    }

    fn create(&self) -> Result<Operation<'c>, Error> {
        let parts = shim::MlirBridgeOpParts {
            name: self.registered,
            location: self.location.to_raw(),
            results: self.results.as_ptr(),
            resultCount: self.results.len(),
            operands: self.operands.as_ptr(),
            operandCount: self.operands.len(),
            successors: self.successors.as_ptr(),
            successorCount: self.successors.len(),
            regionCount: self.regions as u32,
        };
        // SAFETY: each list has its count, and nothing else owns the new op.
        let op = unsafe { Operation::from_raw(shim::mlirBridgeCreateOp(&parts)) };
        match self.attributes.iter().find(|&&(key, value)| !store(op.to_raw(), key, Some(value))) {
            Some((key, _)) => Err(Error::WrongKind { op: self.name, part: key.name() }),
            None => Ok(op),
        }
    }
}
