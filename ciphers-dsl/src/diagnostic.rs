//! Errors and warnings as users see them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::limits;
use crate::module::File;
use crate::problem::{Problem, Severity};
use crate::syntax::Span;

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    /// Without and with colour.
    rendered: Box<[String; 2]>,
}

impl Diagnostic {
    pub(crate) fn new(problem: &Problem, files: &[File]) -> Self {
        let report = [group(problem, files)];
        let rendered = [Renderer::plain(), Renderer::styled()].map(|r| r.render(&report));
        Self {
            file: (problem.span).map(|span| files[span.file as usize].name.clone()),
            line: problem.span.map(|span| span.line),
            message: problem.message.clone(),
            rendered: Box::new(rendered),
        }
    }

    /// The message with its source lines and help, and no final newline.
    pub fn render(&self, colour: bool) -> String {
        self.rendered[usize::from(colour)].clone()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

fn group<'a>(problem: &'a Problem, files: &'a [File]) -> Group<'a> {
    let level = match problem.severity {
        Severity::Warning => Level::WARNING,
        _ => Level::ERROR,
    };
    let primary = (problem.span.iter())
        .map(|&span| (span, AnnotationKind::Primary, problem.label.as_deref()));
    let related = (problem.related.iter())
        .map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str())));
    let marks: Vec<(Span, _, _)> = primary.chain(related).collect();
    let mut shown = Vec::new();
    let mut group = Group::with_title(level.primary_title(&problem.message));
    for (Span { file, .. }, ..) in &marks {
        if !shown.contains(file) {
            shown.push(*file);
            let here = marks.iter().filter(|(span, ..)| span.file == *file);
            let source = &files[*file as usize];
            group = group.element(
                Snippet::source(&source.text)
                    .path(&source.name)
                    .annotations(
                        here.map(|(span, kind, label)| kind.span(span.range()).label(*label)),
                    ),
            );
        }
    }
    group
        .elements(problem.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(problem.help.iter().map(|help| Level::HELP.message(help)))
}

/// The errors, or the warnings, of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Keeps the first problem of each place.
    pub(crate) fn new(problems: &[Problem], files: &[File]) -> Self {
        let mut places = Vec::new();
        let fresh = problems.iter().filter(|problem| {
            let repeated = problem.span.is_some() && places.contains(&problem.span);
            places.push(problem.span);
            !repeated
        });
        let kept = fresh.take(limits::ERRORS);
        Self(
            kept.map(|problem| Diagnostic::new(problem, files))
                .collect(),
        )
    }

    pub fn render(&self, colour: bool) -> String {
        let rendered: Vec<_> = self.0.iter().map(|each| each.render(colour)).collect();
        rendered.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
