//! Applies the command line's edits to a text.

use crate::Result;
use crate::arguments::Arguments;
use melior::dialect::DialectRegistry;
use melior::pass::PassManager;
use melior::{Context, utility};
use mlir_syntax::{Document, Form, Options, Part, Printed};

/// Starting threads costs more than they gain on a smaller module.
const THREADED_BYTES: usize = 1 << 16;

struct Job<'a> {
    arguments: &'a Arguments,
    name: &'a str,
    registry: DialectRegistry,
}

/// Why a file's parts could not be edited.
enum Failure {
    Unreadable(mlir_syntax::Error),
    Other(Box<dyn std::error::Error + Send + Sync>),
}

pub fn edit(arguments: &Arguments, text: &[u8], name: &str) -> Result<Printed> {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    mlir_snn::dialect::handle().insert_dialect(&registry);
    mlir_toy::dialect::handle().insert_dialect(&registry);
    utility::register_all_passes();
    mlir_snn::register_passes();
    mlir_toy::register_passes();
    let job = Job { arguments, name, registry };

    let parts = mlir_syntax::split(text);
    let outcome = match job.edit_parts(&parts) {
        // The markers may be mere rulers, within one module.
        Err(Failure::Unreadable(in_part)) if parts.len() > 1 => match job
            .edit_parts(&[Part { text, lines_before: 0 }])
        {
            Err(Failure::Unreadable(in_whole)) => {
                let line =
                    |error: &mlir_syntax::Error| error.diagnostics[0].position.map(|at| at.line);
                // The reading that got further is the one that was meant.
                let is_whole = line(&in_whole) > line(&in_part);
                Err(Failure::Unreadable(if is_whole { in_whole } else { in_part }))
            }
            outcome => outcome,
        },
        outcome => outcome,
    };
    outcome.map_err(|failure| match failure {
        Failure::Unreadable(error) => error.into(),
        Failure::Other(error) => error,
    })
}

impl Job<'_> {
    fn edit_parts(&self, parts: &[Part]) -> std::result::Result<Printed, Failure> {
        let Arguments { rebuild, generic, .. } = *self.arguments;
        let options =
            Options { rebuild, form: if generic { Form::Generic } else { Form::AsWritten } };
        let mut whole = Printed { text: Vec::new(), fallbacks: 0 };
        let mut missing: Vec<_> =
            self.arguments.rename_symbol.iter().map(|(old, _)| Some(old)).collect();
        for part in parts {
            // Named types and resources of one part must not meet those of another.
            let context =
                Context::new_with_registry(&self.registry, part.text.len() >= THREADED_BYTES);
            let passes = self.passes(&context).map_err(Failure::Other)?;
            let in_file = |error: mlir_syntax::Error| error.after_lines(part.lines_before);
            let parsed = Document::parse(&context, part.text, self.name);
            let mut document = parsed.map_err(|error| Failure::Unreadable(in_file(error)))?;
            let mut renames = self.arguments.rename_symbol.iter().zip(&mut missing);
            let renamed = renames.try_for_each(|((old, new), missing)| {
                document.rename_symbol(old, new).map(|was_found| _ = missing.take_if(|_| was_found))
            });
            let ran = renamed.and_then(|()| passes.map_or(Ok(()), |passes| document.run(&passes)));
            let printed = ran.and_then(|()| document.print(options));
            let printed = printed.map_err(|error| Failure::Other(in_file(error).into()))?;
            whole.text.extend(printed.text);
            whole.fallbacks += printed.fallbacks;
            if parts.len() == 1 {
                // The process is about to end, which frees a large module far sooner.
                std::mem::forget(document);
                std::mem::forget(context);
            }
        }
        match missing.into_iter().flatten().next() {
            Some(name) => {
                Err(Failure::Other(format!("{}: there is no symbol @{name}", self.name).into()))
            }
            None => Ok(whole),
        }
    }

    fn passes<'c>(&self, context: &'c Context) -> Result<Option<PassManager<'c>>> {
        let Some(pipeline) = self.arguments.pass_pipeline.as_deref().map(str::trim) else {
            return Ok(None);
        };
        let anchor = pipeline.split_once('(').map(|(anchor, _)| anchor.trim_end());
        let is_anchored = matches!(anchor, Some("builtin.module" | "any"));
        let pipeline =
            if is_anchored { pipeline.into() } else { format!("builtin.module({pipeline})") };
        let passes = PassManager::new(context);
        utility::parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline)?;
        Ok(Some(passes))
    }
}
