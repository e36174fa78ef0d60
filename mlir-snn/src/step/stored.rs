//! The step function on memrefs: its arguments are the inputs, the states and the outputs.

use super::function;
use super::label::{Label, Role};
use crate::dialect::types::buffer_type;
use melior::ir::{BlockRef, OperationRef, Value, ValueLike};
use mlir_bridge::dialect::func::FuncOp;
use mlir_bridge::{OpError, arguments};

pub(crate) struct StoredStep<'c, 'a> {
    pub function: FuncOp<'c, 'a>,
    pub body: BlockRef<'c, 'a>,
    arguments: Vec<(Role, Value<'c, 'a>, Label<'c>)>,
}

impl<'c: 'a, 'a> StoredStep<'c, 'a> {
    pub fn find(module: OperationRef<'c, 'a>) -> Result<Self, OpError<'c>> {
        let (function, body) = function::find(module)?;
        let values: Vec<_> = arguments(body).collect();
        let dictionaries = function.arg_attrs().unwrap_or_default();
        let read = |(index, &value): (usize, &Value<'c, 'a>)| {
            let by_position = match index {
                0 => Role::Input,
                _ if index + 1 == values.len() => Role::Output,
                _ => Role::State,
            };
            let (role, label) = function::label(
                function,
                format_args!("argument {index}"),
                (buffer_type(value.r#type()), "a memref of static shape and default layout"),
                dictionaries.get(index).copied(),
                by_position,
            )?;
            Ok((role, value, label))
        };
        let arguments = values.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { function, body, arguments })
    }

    /// The arguments that have this role, in order.
    pub fn having(&self, role: Role) -> impl Iterator<Item = (Value<'c, 'a>, &Label<'c>)> {
        let found = self.arguments.iter().filter(move |(own, ..)| *own == role);
        found.map(|(_, value, label)| (*value, label))
    }
}
