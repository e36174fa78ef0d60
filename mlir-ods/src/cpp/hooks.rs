//! The functions that ODS declares, each of which calls Rust.

use crate::model::{Arity, Definition, Dialect, Hook, Op};

pub(super) fn all(dialect: &Dialect) -> String {
    let class = dialect.cpp.to_string();
    let class = class.trim_start_matches("::");
    // Rust gives all patterns at once, so only the first that declares any adds them.
    let mut add_patterns = Some("rustHooks.load()->canonicalizers(&set, wrap(set.getContext()));");
    let mut text = String::new();
    if dialect.has_canonicalizer {
        let body = add_patterns.take().unwrap_or_default();
        text += &format!(
            "void {class}::getCanonicalizationPatterns(RewritePatternSet &set) const {{ {body} }}\n"
        );
    }
    if dialect.has_materializer {
        text += &format!(
            "Operation *{class}::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location location) {{
  Operation *op = unwrap(rustHooks.load()->materializeConstant(wrap(value), wrap(type), wrap(location)));
  return op ? builder.insert(op) : nullptr;
}}
"
        );
    }
    for op in &dialect.ops {
        let class = op.cpp.to_string();
        let class = class.trim_start_matches("::");
        let verifier = |name: &str, parameter: &str, argument: &str| {
            format!(
                "LogicalResult {class}::{name}({parameter}) {{ return success(rustHooks.load()->{name}(wrap(getOperation()){argument})); }}\n"
            )
        };
        for hook in &op.hooks {
            text += &match hook {
                Hook::Verify => verifier("verify", "", ""),
                Hook::VerifyRegions => verifier("verifyRegions", "", ""),
                Hook::VerifySymbolUses => {
                    verifier("verifySymbolUses", "SymbolTableCollection &tables", ", &tables")
                }
                Hook::InferResultTypes => inference(class),
                Hook::Fold => folder(op, class),
                Hook::Canonicalize => {
                    let body = add_patterns.take().unwrap_or_default();
                    format!(
                        "void {class}::getCanonicalizationPatterns(RewritePatternSet &set, MLIRContext *) {{ {body} }}\n"
                    )
                }
            };
        }
    }
    text + &dialect
        .definitions
        .iter()
        .filter(|found| found.has_verifier)
        .map(parameter_verifier)
        .collect::<String>()
}

fn inference(class: &str) -> String {
    format!(
        "LogicalResult {class}::inferReturnTypes(MLIRContext *context, std::optional<Location> location, ValueRange operands,
    DictionaryAttr attributes, OpaqueProperties properties, RegionRange regions, SmallVectorImpl<Type> &types) {{
  return ::mlir_ods::inferResultTypes(rustHooks, OperationName(getOperationName(), context), location, operands,
                                      attributes, properties, regions.size(), types);
}}
"
    )
}

fn folder(op: &Op, class: &str) -> String {
    let call = "::mlir_ods::fold(rustHooks, getOperation(), adaptor.getOperands(), results)";
    match &op.results[..] {
        [result] if result.arity == Arity::One => format!(
            "OpFoldResult {class}::fold(FoldAdaptor adaptor) {{
  SmallVector<OpFoldResult, 1> results;
  return succeeded({call}) ? results[0] : OpFoldResult();
}}
"
        ),
        _ => format!(
            "LogicalResult {class}::fold(FoldAdaptor adaptor, SmallVectorImpl<OpFoldResult> &results) {{ return {call}; }}\n"
        ),
    }
}

fn parameter_verifier(Definition { name, cpp, parameters, .. }: &Definition) -> String {
    let each = |part: fn(usize, &str) -> String| -> String {
        parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| part(index, &parameter.cpp_type))
            .collect()
    };
    let (declared, passed) = (
        each(|index, r#type| format!(", {type} p{index}")),
        each(|index, _| format!(", p{index}")),
    );
    format!(
        "LogicalResult {}::{}::verify(function_ref<InFlightDiagnostic()> emitError{declared}) {{
  return ::mlir_ods::verifyParameters(rustHooks, \"{name}\", emitError, ::mlir_ods::contextOf(emitError){passed});
}}
",
        cpp.namespace, cpp.class
    )
}
