//! Errors in a program's text, and how they are shown.

use crate::sources::{SourceFile, Span};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Further errors are only counted.
const MOST_SHOWN: usize = 50;

pub struct Diagnostic {
    span: Span,
    message: String,
    /// Another place that bears on it, and what is there.
    related: Option<(Span, &'static str)>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), related: None, help: None }
    }

    pub fn related(self, span: Span, label: &'static str) -> Self {
        Self { related: Some((span, label)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    fn render(&self, files: &[SourceFile]) -> String {
        let snippet =
            |span: Span| Snippet::source(&files[span.file].text).path(&files[span.file].name);
        let mut snippets =
            vec![snippet(self.span).annotation(AnnotationKind::Primary.span(self.span.range()))];
        if let Some((span, label)) = self.related {
            let holder =
                snippets.pop_if(|_| span.file == self.span.file).unwrap_or_else(|| snippet(span));
            snippets
                .push(holder.annotation(AnnotationKind::Context.span(span.range()).label(label)));
        }
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        let report = Level::ERROR.primary_title(&self.message).elements(snippets).elements(help);
        let file = &files[self.span.file];
        let (line, before) = file.line_of(self.span.start);
        format!(
            "{}:{line}:{}: {}",
            file.name,
            before.chars().count() + 1,
            Renderer::plain().render(&[report])
        )
    }
}

/// The errors in the order of the text, each starting `FILE:LINE:COLUMN: error: `.
pub fn render(mut errors: Vec<Diagnostic>, files: &[SourceFile]) -> String {
    errors.sort_by_key(|error| (error.span.file, error.span.start));
    let mut parts: Vec<_> =
        errors.iter().take(MOST_SHOWN).map(|error| error.render(files)).collect();
    if errors.len() > MOST_SHOWN {
        parts.push(format!("{} more errors are not shown", errors.len() - MOST_SHOWN));
    }
    parts.join("\n\n")
}
