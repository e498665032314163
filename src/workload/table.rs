//! Splits text into rows of cells.
//!
//! Feeds are not quite CSV: they have comments, `;` may open a comment or end a cell, and a run of
//! spaces may be one separator.

use super::InputError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Char(char),
    /// Any run of spaces and tabs.
    Blanks,
    /// Each line is one cell.
    None,
}

impl Separator {
    /// In order of preference, where a file reads equally well with several.
    pub const ALL: [Self; 5] = [
        Self::Char('\t'),
        Self::Char(','),
        Self::Char(';'),
        Self::Char('|'),
        Self::Blanks,
    ];

    fn matches(self, c: char) -> bool {
        match self {
            Self::Char(separator) => c == separator,
            Self::Blanks => c.is_whitespace(),
            Self::None => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub line: u32,
    pub cells: Vec<String>,
}

/// The text of a whole-line comment. A spreadsheet's `sep=;` counts as one.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim();
    let is_comment = line.starts_with(['#', ';']) || (line.len() == 5 && line.starts_with("sep="));
    is_comment.then(|| line.trim_start_matches(['#', ';']).trim())
}

/// Each comment above the first row as a header, the nearest first, with and without a label such
/// as `Columns:` or Zeek's `fields`.
pub(super) fn banner_headers(text: &str, separator: Separator) -> Vec<Row> {
    const NEAREST: usize = 50;
    let lines = (1..).zip(text.lines());
    let banner: Vec<(u32, &str)> = lines
        .filter(|(_, line)| !line.trim().is_empty())
        .map_while(|(number, line)| Some((number, comment(line)?)))
        .collect();
    let as_headers = |(line, text): (u32, &str)| {
        let unlabelled = text
            .strip_prefix("fields\t")
            .or(text.split_once(':').map(|(_, rest)| rest));
        let texts = unlabelled.into_iter().chain([text]);
        let rows = texts.filter_map(|text| Rows::new(text.trim(), separator).next()?.ok());
        rows.map(|row| Row { line, ..row }).collect::<Vec<_>>()
    };
    let nearest = banner.into_iter().rev().take(NEAREST);
    nearest.flat_map(as_headers).collect()
}

/// The rows of a text, without comments and blank lines.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    rest: &'a str,
    line: u32,
    separator: Separator,
    /// Before this many cells have begun, ` #` is data, as in `Botnet #3,192.0.2.1`.
    needed: usize,
    /// The cells of a full row, once known.
    width: Option<usize>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        Self {
            rest: text,
            line: 1,
            separator,
            needed: 0,
            width: None,
        }
    }

    pub fn needing(self, needed: usize) -> Self {
        Self { needed, ..self }
    }

    pub fn of_width(self, width: usize) -> Self {
        Self {
            width: Some(width),
            ..self
        }
    }

    fn current_line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
    }

    fn skip_line(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line = self.line.saturating_add(1);
    }

    fn at_comment(&self) -> bool {
        let line = self.current_line();
        comment(line).is_some() && !self.has_empty_first_cell(line)
    }

    /// Tells `;192.0.2.1;scanner`, a full row of a table with semicolons, from a comment.
    fn has_empty_first_cell(&self, line: &str) -> bool {
        self.separator == Separator::Char(';')
            && self.needed > 1
            && line.starts_with(';')
            && !line.starts_with("; ")
            && Some(line.split(';').count()) == self.width
    }

    fn skip_padding(&mut self) {
        let separator = self.separator;
        self.rest = self.rest.trim_start_matches(|c: char| {
            c.is_whitespace() && c != '\n' && separator != Separator::Char(c)
        });
    }

    fn opens_comment(&self, c: char) -> bool {
        c == '#' || (c == ';' && !self.separator.matches(c))
    }

    fn row(&mut self) -> Result<Row, InputError> {
        let line = self.line;
        let mut cells = Vec::new();
        loop {
            let comments = cells.len() + 1 >= self.needed || self.separator == Separator::Blanks;
            cells.push(self.cell(comments)?);
            if self.separator == Separator::Blanks {
                self.skip_padding();
            }
            match self.rest.chars().next() {
                Some(c) if c == '\n' || self.opens_comment(c) => break,
                Some(c) if self.separator.matches(c) => self.rest = &self.rest[c.len_utf8()..],
                Some(_) => {}
                None => break,
            }
        }
        self.skip_line();
        Ok(Row { line, cells })
    }

    /// Stops at a separator, a comment or the end of the line.
    fn cell(&mut self, comments: bool) -> Result<String, InputError> {
        let start = self.rest;
        self.skip_padding();
        if self.rest.starts_with('"') {
            match self.quoted_cell() {
                Some(cell) => return Ok(cell),
                None if self.separator == Separator::None => {}
                None => {
                    let message = "a quoted cell does not end at a closing quote; \
                                   close it, and double any quote inside it";
                    return Err(InputError::at(self.line, message));
                }
            }
        }
        let mut after_blank = start.len() > self.rest.len();
        let end = self.rest.find(|c: char| {
            let is_comment = comments && after_blank && self.opens_comment(c);
            after_blank = c.is_whitespace();
            c == '\n' || is_comment || self.separator.matches(c)
        });
        let (cell, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(cell.trim().to_owned())
    }

    /// Moves on only if the cell is well formed.
    fn quoted_cell(&mut self) -> Option<String> {
        let body = &self.rest[1..];
        let mut end = body.find('"')?;
        while body[end + 1..].starts_with('"') {
            end += 2 + body[end + 2..].find('"')?;
        }
        let line_breaks = body[..end].matches('\n').count() as u32;
        let mut after = Self {
            rest: &body[end + 1..],
            line: self.line.saturating_add(line_breaks),
            ..*self
        };
        let padded = after.rest.starts_with(char::is_whitespace);
        if self.separator != Separator::Blanks {
            after.skip_padding();
        }
        let ends_cell =
            |c| c == '\n' || self.separator.matches(c) || (padded && self.opens_comment(c));
        let spills = line_breaks > 0 && self.separator == Separator::None;
        if spills || !after.rest.chars().next().is_none_or(ends_cell) {
            return None;
        }
        *self = after;
        Some(body[..end].replace("\"\"", "\"").trim().to_owned())
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            if self.at_comment() {
                self.skip_line();
                continue;
            }
            match self.row() {
                Ok(row) if row.cells.iter().all(String::is_empty) => {}
                Ok(row) => return Some(Ok(row)),
                Err(error) => {
                    self.skip_line();
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
