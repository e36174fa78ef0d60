//! What the attributes of the step function's arguments and results say.

use crate::dialect::attributes::{INITIAL, NAME, ONCE, ROLE, SCALE};
use melior::Context;
use melior::ir::attribute::DictionaryAttribute;
use melior::ir::{Attribute, Identifier};
use mlir_bridge::ods::{Codec, Unit};
use mlir_bridge::{Constant, Shaped};

/// What an argument or a result is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    State,
    Output,
}

/// All that is known of an input, a state or an output, besides its type.
#[derive(Clone, Default)]
pub struct Label<'c> {
    /// A port's name. A state's is `NODE:WHAT`, such as `lif1:voltage`.
    pub name: String,
    /// In fixed point, the real value of the integer 1.
    pub unit: Option<f64>,
    /// A state's elements before the first step. By default they are 0.
    pub initial: Option<Constant>,
    /// An input that is the same at every step, or an output that is taken after the last.
    pub is_once: bool,
    /// The attributes that mean nothing here, and are passed on.
    pub others: Vec<(Identifier<'c>, Attribute<'c>)>,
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

impl<'c> Label<'c> {
    /// A label with only a name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// One of the [`Self::others`].
    pub fn other(&self, name: &str) -> Option<Attribute<'c>> {
        self.others
            .iter()
            .find(|(key, _)| key.as_string_ref().as_str() == Ok(name))
            .map(|(_, value)| *value)
    }

    /// Sets or, given `None`, removes one of the [`Self::others`].
    pub fn set_other(&mut self, context: &'c Context, name: &str, value: Option<Attribute<'c>>) {
        let key = Identifier::new(context, name);
        self.others.retain(|(found, _)| *found != key);
        self.others.extend(value.map(|value| (key, value)));
    }

    /// Reads the attributes of a value of this type. The error reads on from "argument 0".
    pub(super) fn read(
        dictionary: Option<DictionaryAttribute<'c>>,
        shaped: &Shaped,
        default_role: Role,
    ) -> Result<(Role, Self), String> {
        let (mut role, mut name, mut label) = (default_role, None, Self::default());
        let entries =
            dictionary.iter().flat_map(|all| (0..all.len()).flat_map(|index| all.element(index)));
        for (key, value) in entries {
            let text = key.as_string_ref().as_str().unwrap_or_default().to_owned();
            let needs = |wanted: &str| format!("needs {wanted} as its {text}");
            match &*text {
                ROLE => {
                    role = [Role::Input, Role::State, Role::Output]
                        .into_iter()
                        .find(|role| str::decode(value) == Some(role.keyword()))
                        .ok_or_else(|| needs(r#""input", "state" or "output""#))?;
                }
                NAME => name = Some(str::decode(value).ok_or_else(|| needs("a string"))?),
                SCALE => {
                    let unit = f64::decode(value).filter(|unit| unit.is_finite() && *unit > 0.0);
                    label.unit = Some(unit.ok_or_else(|| needs("a positive float"))?);
                }
                INITIAL => {
                    let has_shape = Shaped::of(melior::ir::AttributeLike::r#type(&value));
                    let initial = has_shape.filter(|found| found == shaped);
                    let initial = initial.and_then(|_| Constant::from_attribute(value));
                    label.initial =
                        Some(initial.ok_or_else(|| needs("elements of its own type and shape"))?);
                }
                ONCE => {
                    Unit::decode(value).ok_or_else(|| needs("no value"))?;
                    label.is_once = true;
                }
                _ => label.others.push((key, value)),
            }
        }
        label.name = name.unwrap_or(role.keyword()).into();
        Ok((role, label))
    }

    pub(crate) fn attributes(&self, context: &'c Context, role: Role) -> DictionaryAttribute<'c> {
        let entries = [
            (ROLE, Some(str::encode(context, role.keyword()))),
            (NAME, Some(str::encode(context, &self.name))),
            (SCALE, self.unit.map(|unit| f64::encode(context, unit))),
            (INITIAL, self.initial.as_ref().map(|initial| initial.to_attribute(context))),
            (ONCE, self.is_once.then(|| Attribute::unit(context))),
        ];
        let known = entries
            .into_iter()
            .filter_map(|(key, value)| Some((Identifier::new(context, key), value?)));
        DictionaryAttribute::new(context, &known.chain(self.others.clone()).collect::<Vec<_>>())
    }
}
