//! Types, attributes and enums.

use crate::{AccessAttr, FixedType, LayoutAttr, Permissions, Rounding, TokenType, context};
use mlir_bridge::Error;
use mlir_bridge::melior::Context;
use mlir_bridge::melior::ir::{Attribute, Type};

#[test]
fn a_type_is_made_printed_parsed_and_read() {
    let context = context();
    let byte = Type::parse(&context, "i8").unwrap();
    let made = FixedType::new(&context, byte, 4, Rounding::ToEven).unwrap();
    assert_eq!(made.to_string(), "!lab.fixed<i8, 4, to_even>");
    let parsed = FixedType::try_from(Type::parse(&context, &made.to_string()).unwrap()).unwrap();
    assert_eq!(parsed, made);
    assert_eq!(
        (parsed.storage(), parsed.fraction_bits(), parsed.rounding()),
        (byte, 4, Rounding::ToEven)
    );
}

#[test]
fn an_attribute_has_lists_flags_and_optional_parameters() {
    let context = context();
    let access = AccessAttr::new(&context, Permissions::READ | Permissions::WRITE).unwrap();
    let full =
        LayoutAttr::new(&context, "tiled", &[-4, 1], Some(access.value()), Some(u32::MAX)).unwrap();
    assert_eq!(
        LayoutAttr::try_from(Attribute::parse(&context, &full.to_string()).unwrap()).unwrap(),
        full
    );
    assert_eq!(
        (full.name(), full.strides(), full.access(), full.bank()),
        ("tiled", vec![-4, 1], Some(Permissions::all()), Some(u32::MAX))
    );
    let bare = LayoutAttr::new(&context, "", &[1], None, None).unwrap();
    assert_eq!(
        (bare.to_string(), bare.access(), bare.bank()),
        (r#"#lab.layout<"", [1]>"#.into(), None, None)
    );
}

#[test]
fn misuse_is_an_error() {
    let context = context();
    let float = Type::float32(&context);
    let error =
        |bits| FixedType::new(&context, float, bits, Rounding::Down).unwrap_err().to_string();
    assert_eq!(error(4), "cannot store fixed point in f32");
    assert_eq!(error(1000), "internal error: the type's verifier gave up");
    let parsed = mlir_bridge::parse(&context, b"!t = !lab.fixed<f32, 4, down>", "t.mlir");
    assert_eq!(parsed.err().unwrap().to_string(), "t.mlir:1:16: cannot store fixed point in f32");
    assert_eq!(
        TokenType::try_from(float).unwrap_err().to_string(),
        "expected TokenType, but found f32"
    );
    assert!(matches!(TokenType::new(&Context::new()), Err(Error::DialectNotLoaded("lab"))));
}
