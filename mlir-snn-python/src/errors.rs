//! The library's errors as Python's exceptions.

use mlir_snn::{Framework, ResetMode};
use pyo3::prelude::*;
use std::borrow::Borrow;

pyo3::import_exception!(mlir_snn._errors, Error);
pyo3::import_exception!(mlir_snn._errors, InputError);

/// The command's flags that messages name, and the keyword that stands for each in Python.
const KEYWORDS: [(&str, &str); 11] = [
    ("--from", "framework"),
    ("--dt", "dt"),
    ("--reset", "reset"),
    ("--v-min", "v_min"),
    ("--v-reset", "v_reset"),
    ("--max-spikes", "max_spikes"),
    ("--norm-input", "norm_input"),
    ("--input-range", "input_range"),
    ("--name", "name"),
    ("--target", "target"),
    ("--cpu", "cpu"),
];

/// Words of messages that do not become a keyword and a value. Longer ones come first.
const PHRASES: [(&str, &str); 7] = [
    ("--calibrate INPUT", "data like this"),
    ("--calibrate on ", ""),
    ("give -q with", "quantize it with"),
    ("--whole-inputs", "whole_inputs=True"),
    ("--no-reset-delay", "no_reset_delay"),
    (". Leave --dt out; to bin events by another step, use --input-dt", ". Leave dt out"),
    ("snn compile did not", "embed did not"),
];

/// The error as an `mlir_snn.Error`.
pub fn to_python(error: impl Borrow<mlir_snn::Error>) -> PyErr {
    Error::new_err(reworded(error.borrow()))
}

/// The error's message, with keywords in place of flags: `--from norse` is `framework="norse"`.
pub fn reworded(error: &mlir_snn::Error) -> String {
    let text = PHRASES.iter().fold(error.to_string(), |text, (old, new)| text.replace(old, new));
    let mut words = text.split(' ').peekable();
    let mut reworded = Vec::new();
    while let Some(word) = words.next() {
        let (flag, punctuation) = without_punctuation(word);
        let Some((_, keyword)) = KEYWORDS.iter().find(|(known, _)| *known == flag) else {
            reworded.push(word.to_owned());
            continue;
        };
        let value = words.peek().filter(|_| punctuation.is_empty()).and_then(|next| literal(next));
        reworded.push(match value {
            Some(value) => {
                words.next();
                format!("{keyword}={value}")
            }
            None => format!("{keyword}={punctuation}"),
        });
    }
    reworded.join(" ")
}

fn without_punctuation(word: &str) -> (&str, &str) {
    word.split_at(word.trim_end_matches([',', ';', ':', '.', ')']).len())
}

/// The word as Python writes it, if it is a flag's value and not the sentence going on.
fn literal(word: &str) -> Option<String> {
    let (value, punctuation) = without_punctuation(word);
    let literal = if let Some((node, value)) = value.rsplit_once('=') {
        format!("{{\"{node}\": {}}}", literal(value)?)
    } else if value.parse::<Framework>().is_ok() || value.parse::<ResetMode>().is_ok() {
        format!("\"{value}\"")
    } else if let Ok(truth) = value.parse::<bool>() {
        if truth { "True" } else { "False" }.into()
    } else {
        (value == "MAX" || value.parse::<f64>().is_ok()).then_some(value)?.into()
    };
    Some(literal + punctuation)
}
