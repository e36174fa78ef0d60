//! `toy-debug-info`: gives each op its DWARF scope, and each declaration its DWARF variable.
//!
//! It runs on the toy dialect, where blocks and variables are still plain to see. The lowering then
//! has only to keep the locations.

use crate::dialect::{DeclareOp, Op};
use crate::scalar::Scalar;
use melior::Context;
use melior::ir::attribute::IntegerAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Location, OperationRef, RegionRef, Type, ValueLike};
use mlir_bridge::dialect::llvm::*;
use mlir_bridge::{Editor, Error, Position, View, arguments, blocks, distinct, operations};

/// The discardable attribute of a `toy.declare` that describes it.
pub const VARIABLE: &str = "toy.variable";

// Of the languages that debuggers know, C has the nearest expressions.
const DW_LANG_C99: u32 = 0x0c;
const DW_TAG_ARRAY_TYPE: u32 = 0x01;
const DW_TAG_BASE_TYPE: u32 = 0x24;
const DW_ATE_BOOLEAN: u32 = 0x02;
const DW_ATE_FLOAT: u32 = 0x04;
const DW_ATE_SIGNED: u32 = 0x05;

pub fn annotate<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), Error> {
    let context = editor.context();
    let (root, _) = place(context, editor.module())?;
    let unit = DICompileUnitAttr::new(
        context,
        Some(distinct(context)),
        DW_LANG_C99,
        root,
        Some("toyc"),
        false,
        DIEmissionKind::Full,
        DINameTableKind::Default,
        None,
    )?;
    for op in operations(editor.body()) {
        let (name, body, result) = match Op::cast(op) {
            Some(Op::Program(op)) => ("main", op.body(), Some(Scalar::Int32.r#type(context))),
            Some(Op::Func(op)) => (op.sym_name(), op.body(), op.function_type().result(0).ok()),
            _ => continue,
        };
        let void = || Ok(DINullTypeAttr::new(context)?.into());
        let parameters = blocks(body)
            .flat_map(arguments)
            .map(|parameter| basic_type(context, parameter.r#type()));
        let types = [result.map_or_else(void, |result| basic_type(context, result))]
            .into_iter()
            .chain(parameters);
        let r#type =
            DISubroutineTypeAttr::new(context, 0, Some(&types.collect::<Result<Vec<_>, _>>()?))?;

        // An imported function's symbol starts with its module.
        let (name, (file, line)) = (name.rsplit('.').next(), place(context, op)?);
        let (id, flags) = (Some(distinct(context)), DISubprogramFlags::DEFINITION);
        let subprogram = DISubprogramAttr::new(
            context,
            None,
            false,
            id,
            Some(unit),
            Some(file.into()),
            name,
            None,
            Some(file),
            line,
            line,
            flags,
            Some(r#type),
            Some(&[]),
            Some(&[]),
        )?;
        editor.set_location(op, Location::fused(context, &[op.location()], subprogram.into()));
        region(editor, body, subprogram.into(), file)?;
    }
    Ok(())
}

fn region<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    body: RegionRef<'c, 'a>,
    scope: Attribute<'c>,
    file: DIFileAttr<'c>,
) -> Result<(), Error> {
    let context = editor.context();
    for op in blocks(body).flat_map(operations) {
        if let Some(declaration) = DeclareOp::cast(op) {
            editor.set_attribute::<DILocalVariableAttr>(
                op,
                VARIABLE,
                Some(variable(context, declaration, scope, file)?),
            );
        }
        for inner in op.regions() {
            let Some(first) = blocks(inner).flat_map(operations).next() else { continue };
            let (line, column) = line_and_column(first);
            region(
                editor,
                inner,
                DILexicalBlockAttr::new(context, Some(scope), Some(file), line, column)?.into(),
                file,
            )?;
        }
        editor.set_location(op, Location::fused(context, &[op.location()], scope));
    }
    Ok(())
}

fn variable<'c: 'a, 'a>(
    context: &'c Context,
    op: DeclareOp<'c, 'a>,
    scope: Attribute<'c>,
    file: DIFileAttr<'c>,
) -> Result<DILocalVariableAttr<'c>, Error> {
    let mut r#type = basic_type(context, op.r#type())?;
    if let Some(size) = op.size() {
        let count = IntegerAttribute::new(Scalar::Int64.r#type(context), size);
        let range = DISubrangeAttr::new(context, Some(count.into()), None, None, None)?;
        let (tag, bits) = (DW_TAG_ARRAY_TYPE, size as u64 * stored_bits(op.r#type()));
        let array = DICompositeTypeAttr::new(
            context,
            None,
            false,
            tag,
            None,
            None,
            0,
            None,
            Some(r#type),
            DIFlags::empty(),
            bits,
            0,
            None,
            None,
            None,
            None,
            Some(&[range.into()]),
        );
        r#type = array?.into();
    }
    let ((line, _), parameter) =
        (line_and_column(op.operation()), op.parameter().unwrap_or(0).into());
    DILocalVariableAttr::new(
        context,
        Some(scope),
        Some(op.name()),
        Some(file),
        line,
        parameter,
        0,
        Some(r#type),
        DIFlags::empty(),
    )
}

fn basic_type<'c>(context: &'c Context, r#type: Type<'c>) -> Result<Attribute<'c>, Error> {
    let scalar = Scalar::from_type(r#type).expect("the op has been verified");
    let encoding = match scalar {
        Scalar::Bool => DW_ATE_BOOLEAN,
        Scalar::Float32 | Scalar::Float64 => DW_ATE_FLOAT,
        _ => DW_ATE_SIGNED,
    };
    Ok(DIBasicTypeAttr::new(
        context,
        DW_TAG_BASE_TYPE,
        scalar.name(),
        stored_bits(r#type),
        encoding,
    )?
    .into())
}

fn stored_bits(r#type: Type) -> u64 {
    Scalar::from_type(r#type).map_or(0, |scalar| scalar.stored().bits().into())
}

fn place<'c: 'a, 'a>(
    context: &'c Context,
    op: OperationRef<'c, 'a>,
) -> Result<(DIFileAttr<'c>, u32), Error> {
    let name = Position::of(op.location()).map(|position| position.file).unwrap_or_default();
    let folder = std::env::current_dir().unwrap_or_default();
    Ok((DIFileAttr::new(context, &name, &folder.to_string_lossy())?, line_and_column(op).0))
}

fn line_and_column(op: OperationRef) -> (u32, u32) {
    Position::of(op.location()).map_or((0, 0), |position| (position.line, position.column))
}
