//! The step function, and what each of its arguments is.

use super::attributes::{INITIAL, NAME, ROLE, SCALE};
use super::forms::buffer_type;
use melior::Context;
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, BlockRef, Identifier, OperationRef, RegionLike, Value, ValueLike};
use mlir_bridge::dialect::func::FuncOp;
use mlir_bridge::ods::Codec;
use mlir_bridge::{Builder, Constant, OpError, Shaped, View, find_all};

/// The function that advances a network by one step.
pub const STEP_FUNCTION: &str = "snn_forward_step";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    State,
    Output,
}

/// One argument of the step function.
#[derive(Clone)]
pub struct Argument {
    pub role: Role,
    pub name: String,
    pub shaped: Shaped,
    pub unit: Option<f64>,
    pub initial: Option<Constant>,
}

pub struct StepFunction<'c, 'a> {
    pub op: OperationRef<'c, 'a>,
    pub body: BlockRef<'c, 'a>,
    pub arguments: Vec<(Value<'c, 'a>, Argument)>,
}

impl Role {
    fn keyword(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::State => "state",
            Self::Output => "output",
        }
    }
}

impl<'c: 'a, 'a> StepFunction<'c, 'a> {
    pub fn find(module: OperationRef<'c, 'a>) -> Result<Self, OpError<'c>> {
        let function =
            find_all::<FuncOp>(module).into_iter().find(|found| found.sym_name() == STEP_FUNCTION);
        let function = function.ok_or_else(|| {
            OpError::at(module.location(), format!("there is no function @{STEP_FUNCTION}"))
        })?;
        let op = function.operation();
        let body = function.body().first_block().ok_or_else(|| OpError::new(op, "has no body"))?;

        let values = Builder::at_end(body, op.location()).arguments();
        let dictionaries = function.arg_attrs().unwrap_or_default();
        let read = |(index, &value): (usize, &Value<'c, 'a>)| {
            let dictionary = dictionaries.get(index).copied();
            let by_position = match index {
                0 => Role::Input,
                _ if index + 1 == values.len() => Role::Output,
                _ => Role::State,
            };
            let argument = Argument::read(value, dictionary, by_position);
            Ok((
                value,
                argument.map_err(|why| OpError::new(op, format!("argument {index} {why}")))?,
            ))
        };
        let arguments = values.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { op, body, arguments })
    }
}

impl Argument {
    pub fn new(role: Role, name: impl Into<String>, shaped: &Shaped) -> Self {
        Self { role, name: name.into(), shaped: shaped.clone(), unit: None, initial: None }
    }

    fn read<'c>(
        value: Value<'c, '_>,
        dictionary: Option<DictionaryAttribute<'c>>,
        by_position: Role,
    ) -> Result<Self, String> {
        fn get<'c, T>(
            dictionary: Option<DictionaryAttribute<'c>>,
            key: &str,
            wanted: &str,
            decode: impl Fn(Attribute<'c>) -> Option<T>,
        ) -> Result<Option<T>, String> {
            let found = dictionary.and_then(|dictionary| dictionary.element_by_name(key));
            found
                .map(|found| decode(found).ok_or(format!("needs {wanted} as its {key}")))
                .transpose()
        }
        let shaped = buffer_type(value.r#type())
            .ok_or("must be a memref of static shape and default layout")?;
        let role = get(dictionary, ROLE, r#""input", "state" or "output""#, |found| {
            let roles = [Role::Input, Role::State, Role::Output];
            roles.into_iter().find(|role| str::decode(found) == Some(role.keyword()))
        })?;
        let role = role.unwrap_or(by_position);
        let name = get(dictionary, NAME, "a string", str::decode)?.unwrap_or(role.keyword()).into();
        let unit = get(dictionary, SCALE, "a positive float", |found| {
            f64::decode(found).filter(|unit| unit.is_finite() && *unit > 0.0)
        })?;
        let initial = get(dictionary, INITIAL, "elements of its own type and shape", |found| {
            Constant::from_attribute(found).filter(|constant| *constant.shaped() == shaped)
        })?;
        Ok(Self { role, name, shaped, unit, initial })
    }

    /// The `arg_attrs` of a function with these arguments.
    pub fn attributes<'c>(context: &'c Context, arguments: &[Self]) -> Attribute<'c> {
        let dictionary = |argument: &Self| {
            let entries = [
                (ROLE, Some(str::encode(context, argument.role.keyword()))),
                (NAME, Some(str::encode(context, &argument.name))),
                (SCALE, argument.unit.map(|unit| f64::encode(context, unit))),
                (INITIAL, argument.initial.as_ref().map(|initial| initial.to_attribute(context))),
            ];
            let present = entries
                .into_iter()
                .filter_map(|(key, value)| Some((Identifier::new(context, key), value?)));
            DictionaryAttribute::new(context, &present.collect::<Vec<_>>()).into()
        };
        ArrayAttribute::new(context, &arguments.iter().map(dictionary).collect::<Vec<_>>()).into()
    }
}
