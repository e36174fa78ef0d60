//! Elements that a mask picks and that are put back, as in `v[v > 1] -= 1`.
//!
//! How many there are depends on the data. So we compute on all elements instead, and choose by the
//! mask when they are put back. Any other use of them is a branch on the data.

use super::{Cell, Content, Outcome, Signal, Trace, aten};
use crate::record::{Call, Dtype, Tensor};
use crate::refusal::Reason;
use crate::strides::Stride;
use itertools::Itertools;

#[derive(Clone)]
pub struct Selection {
    /// Every element, picked or not.
    pub all: Signal,
    mask: Vec<Cell>,
    /// The tensor that holds the picked ones. Another view of its storage would be only some of them.
    axes: Vec<Stride>,
}

impl Trace {
    /// Whether the storage holds elements that a mask picked, so that its size depends on the data.
    pub fn is_selection(&self, storage: u64) -> bool {
        self.selections.contains_key(&storage)
    }

    /// Follows the call, if it picks elements, computes on picked ones, or puts them back.
    pub(super) fn follow_selection(&mut self, call: &Call) -> Option<()> {
        let is_picking = call.name == "index";
        if !is_picking
            && (self.selections.is_empty()
                || !call.tensors().any(|tensor| self.is_selection(tensor.storage)))
        {
            return None;
        }
        let (first, result) = (call.tensors().next()?, call.results.first()?);
        let (all, mask) = if is_picking {
            let (_, mask) = self.whole_mask(call, first)?;
            (self.readable(first)?.ok()?, mask)
        } else if call.name == "index_put" && call.flag("accumulate") != Some(true) {
            let (condition, mask) = self.whole_mask(call, first)?;
            let new = self.selection(call.tensors().last()?).filter(|new| new.mask == mask)?;
            let old = self.readable(first)?.ok()?;
            let merged = self.select(&condition, &new.all, &old).ok()?;
            self.write(result, Ok(merged));
            return Some(());
        } else {
            let is_number =
                |tensor: &&Tensor| tensor.axes.is_empty() && !self.follows(tensor.storage);
            let picked = call.tensors().filter(|tensor| !is_number(tensor));
            let mask = picked
                .map(|tensor| Some(self.selection(tensor)?.mask))
                .all_equal_value()
                .ok()??;
            aten::is_elementwise(call.name).then_some(())?;
            (aten::translate(self, call).ok()?.pop()?, mask)
        };
        let obstacle = (Reason::Branch("picking elements with a mask".into()), call.site);
        self.storages
            .insert(result.storage, Content { signal: Err(obstacle), dtype: result.dtype });
        self.selections.insert(result.storage, Selection { all, mask, axes: result.axes.clone() });
        Some(())
    }

    fn selection(&self, tensor: &Tensor) -> Option<Selection> {
        self.selections
            .get(&tensor.storage)
            .filter(|selection| selection.axes == tensor.axes)
            .cloned()
    }

    fn readable(&mut self, tensor: &Tensor) -> Option<Outcome> {
        (!self.is_selection(tensor.storage)).then(|| self.read(tensor))
    }

    /// The call's index and its cells, if that is one mask from the input, of the tensor's own shape.
    fn whole_mask(&mut self, call: &Call, tensor: &Tensor) -> Option<(Signal, Vec<Cell>)> {
        let mask = call.get("indices")?.tensors().into_iter().exactly_one().ok()?;
        let fits = mask.dtype == Dtype::Bool
            && mask.shape() == tensor.shape()
            && self.follows(mask.storage);
        let mask = self.readable(fits.then_some(mask)?)?.ok()?;
        let cells = mask.grid(&mut self.graph).ok()?;
        Some((mask, cells))
    }
}
