//! The interface of the language crate, until that crate has it.
#![allow(dead_code)]

use transom_ir::Program;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}
impl Diagnostic {
    pub fn render(&self, _: bool) -> String {
        format!("error: {}", self.message)
    }
}
#[derive(Clone, Debug)]
pub struct Diagnostics(pub Vec<Diagnostic>);
fn unbuilt<T>() -> Result<T, Diagnostics> {
    Err(Diagnostics(vec![Diagnostic {
        file: None,
        line: None,
        message: "the language is not built".into(),
    }]))
}
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cipher,
    Circuit,
}
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub summary: String,
    pub constants: Vec<(String, String)>,
}
pub struct TestOutcome {
    pub name: String,
    pub failure: Option<Diagnostic>,
}
pub struct Report {
    pub programs: Vec<String>,
    pub tests: Vec<TestOutcome>,
    pub warnings: Diagnostics,
}
pub struct Source;
impl Source {
    pub fn open(_: &str) -> Result<Self, Diagnostics> {
        unbuilt()
    }
    pub fn from_text(_: &str, _: &str) -> Result<Self, Diagnostics> {
        unbuilt()
    }
    pub fn entries(&self) -> Vec<Entry> {
        Vec::new()
    }
    pub fn program(&self, _: &[(String, String)]) -> Result<Program, Diagnostics> {
        unbuilt()
    }
    pub fn check(&self, _: &[(String, String)]) -> Result<Report, Diagnostics> {
        unbuilt()
    }
}
pub fn is_builtin(_: &str) -> bool {
    false
}
pub fn builtins() -> Vec<Entry> {
    Vec::new()
}
