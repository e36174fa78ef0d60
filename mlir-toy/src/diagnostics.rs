//! Errors in a program's text, and how they are shown.

use crate::sources::{SourceFile, Span};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Further errors are only counted.
pub const MOST_SHOWN: usize = 50;

/// Longer names get no suggestion, since comparing two takes the product of their lengths.
const LONGEST_COMPARED: usize = 64;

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

/// The known name that is fewest edits away, case aside, if at most a third of `name` must change.
pub fn most_alike<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let (name, most_edits) = (name.to_lowercase(), name.len() / 3);
    known
        .filter(|_| name.len() <= LONGEST_COMPARED)
        .filter(|other| other.len().abs_diff(name.len()) <= most_edits)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .min()
        .and_then(|(edits, other)| (edits <= most_edits).then_some(other))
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
