//! The attributes that hold arrays: `dense`, `dense_resource` and `sparse`.

use crate::dialect::builtin::SparseElementsAttr;
use crate::ods::{Codec, codec};
use crate::{Constant, Element, Error, Shaped};
use melior::Context;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::{Attribute, AttributeLike};

/// An attribute with an array of elements, however it stores them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements<'c>(Attribute<'c>);

codec!(Elements<'c>: Elements<'c> => Elements<'c>, |_, value| value.0, |found| found.is_elements().then_some(Elements(found)));

impl<'c> Elements<'c> {
    /// A `dense` tensor, which the context copies and prints in place.
    pub fn dense(context: &'c Context, values: &Constant) -> Self {
        Self(
            DenseElementsAttribute::raw_buffer(values.shaped().tensor(context), values.bytes())
                .into(),
        )
    }

    /// A `dense_resource` tensor, which shares the data and is printed at the end of the file.
    pub fn resource(context: &'c Context, name: &str, values: &Constant) -> Self {
        Self(values.lend(context, name))
    }

    /// A `sparse` tensor, which is 0 but at these positions. Each has an index for every axis.
    pub fn sparse(
        context: &'c Context,
        shape: &[usize],
        positions: &[&[usize]],
        values: &Constant,
    ) -> Result<Self, Error> {
        if positions.iter().any(|position| position.len() != shape.len()) {
            return Err(Error::unplaced(format!("each position needs {} indices", shape.len())));
        }
        let indices = positions.iter().copied().flatten().map(|&index| index as i64);
        let indices = Constant::from_numbers(
            Shaped::new(Element::I64, &[positions.len(), shape.len()]),
            indices,
        );
        let r#type = Shaped::new(values.element(), shape).tensor(context);
        Ok(Self(
            SparseElementsAttr::new(
                context,
                r#type,
                Self::dense(context, &indices),
                Self::dense(context, values),
            )?
            .into(),
        ))
    }

    /// All elements, if they are numbers of an [`Element`] type and any resource has its data.
    pub fn to_constant(self) -> Option<Constant> {
        Constant::from_attribute(self.0)
    }
}

impl<'c> From<Elements<'c>> for Attribute<'c> {
    fn from(elements: Elements<'c>) -> Self {
        elements.0
    }
}

impl<'c> TryFrom<Attribute<'c>> for Elements<'c> {
    type Error = Error;

    fn try_from(attribute: Attribute<'c>) -> Result<Self, Error> {
        Self::decode(attribute).ok_or_else(|| Error::WrongCast {
            expected: "elements".into(),
            found: attribute.to_string(),
        })
    }
}
