//! Finds a list's separator, header and item column.
//!
//! Every plausible layout is tried on the first rows, and the one that reads most of them wins.

use super::options::same_text;
use super::{Column, ListOptions};
use crate::workload::error::quoted;
use crate::workload::item::Entry;
use crate::workload::table::{Row, Rows, Separator, banner_headers};
use crate::workload::{InputError, ItemKind};

const SAMPLE_ROWS: usize = 50;

pub(super) struct Layout<'a> {
    options: &'a ListOptions,
    kind: ItemKind,
    separator: Separator,
    width: usize,
    /// The header, if it is the first row and not part of a comment.
    pub header: Option<Row>,
    item_column: usize,
    condition_columns: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn detect(text: &str, options: &'a ListOptions) -> Result<Self, InputError> {
        let whole_lines = options.items == Some(ItemKind::Text) && columns(options).count() == 0;
        let separators = if whole_lines {
            &[Separator::None][..]
        } else {
            &Separator::ALL
        };
        let candidates = separators
            .iter()
            .flat_map(|&separator| Self::candidates(text, separator, options));
        // Among equals `max_by_key` takes the last.
        let best = candidates.rev().max_by_key(|layout| layout.score(text));
        best.ok_or_else(|| missing_header(text, options))
    }

    fn candidates(text: &str, separator: Separator, options: &'a ListOptions) -> Vec<Self> {
        let rows = Rows::new(text, separator).take(SAMPLE_ROWS);
        let sample: Vec<Row> = rows.flatten().collect();
        let layout = |names: &[String]| Self::new(separator, names, &sample, options);
        if names(options).count() == 0 {
            let mut layout = layout(&[]);
            if let Some(layout) = &mut layout {
                layout.header = sample
                    .first()
                    .filter(|row| layout.is_header(row, &sample))
                    .cloned();
            }
            return layout.into_iter().collect();
        }
        let headed = sample.first().and_then(|first| {
            let header = Some(first.clone());
            layout(&first.cells).map(|layout| Self { header, ..layout })
        });
        let in_banner = banner_headers(text, separator)
            .into_iter()
            .filter_map(|header| {
                layout(&header.cells).map(|layout| Self {
                    width: header.cells.len(),
                    ..layout
                })
            });
        headed.map_or_else(|| in_banner.collect(), |layout| vec![layout])
    }

    fn new(
        separator: Separator,
        names: &[String],
        sample: &[Row],
        options: &'a ListOptions,
    ) -> Option<Self> {
        let kind = options.items.unwrap_or_default();
        let first_item = |row: &Row| row.cells.iter().position(|cell| kind.parse(cell).is_some());
        let conditions = options.conditions.iter();
        Some(Self {
            options,
            kind,
            separator,
            width: sample.first().map_or(1, |row| row.cells.len()),
            header: None,
            item_column: match &options.column {
                Some(column) => column.index(names)?,
                None => sample.iter().find_map(first_item).unwrap_or(0),
            },
            condition_columns: conditions
                .map(|c| c.column.index(names))
                .collect::<Option<_>>()?,
        })
    }

    /// Whether a first row that no option names is a header, and not a bad line.
    fn is_header(&self, row: &Row, sample: &[Row]) -> bool {
        let Some(title) = row.cells.get(self.item_column) else {
            return false;
        };
        let is_name = |cell: &String| {
            !cell.starts_with(|c: char| c.is_ascii_digit()) && self.kind.parse(cell).is_none()
        };
        let heads_table = row.cells.len() > 1
            && sample
                .get(1)
                .is_some_and(|next| next.cells.len() == row.cells.len())
            && !title.is_empty()
            && !title.contains(['.', ':']);
        row.cells.iter().all(is_name) && (heads_table || is_usual_title(title))
    }

    /// Rows that read, then rows of the table's width.
    fn score(&self, text: &str) -> (usize, usize) {
        let sample: Vec<Row> = self.rows(text).take(SAMPLE_ROWS).flatten().collect();
        let readable = sample.iter().filter(|row| self.entry(row).is_ok());
        let full = sample
            .iter()
            .filter(|row| self.width > 1 && row.cells.len() == self.width);
        (readable.count(), full.count())
    }

    /// The rows of data. Joined files repeat their header.
    pub fn rows(&self, text: &str) -> impl Iterator<Item = Result<Row, InputError>> {
        let last = self
            .condition_columns
            .iter()
            .fold(self.item_column, |a, &b| a.max(b));
        let is_header = |row: &Row| self.header.as_ref().is_some_and(|h| h.cells == row.cells);
        Rows::new(text, self.separator)
            .needing(last + 1)
            .of_width(self.width)
            .filter(move |row| !row.as_ref().is_ok_and(is_header))
    }

    /// `None` for a row that a condition leaves out.
    pub fn entry(&self, row: &Row) -> Result<Option<Entry>, InputError> {
        for (condition, &column) in self.options.conditions.iter().zip(&self.condition_columns) {
            if !same_text(cell(row, column)?, &condition.value) {
                return Ok(None);
            }
        }
        let text = cell(row, self.item_column)?;
        let entry = self
            .kind
            .parse(text)
            .ok_or_else(|| self.not_an_item(row, text))?;
        if self.options.column.is_none() {
            self.refuse_second_item(row)?;
        }
        Ok(Some(entry))
    }

    fn refuse_second_item(&self, row: &Row) -> Result<(), InputError> {
        let holds_item =
            |&i: &usize| i != self.item_column && self.kind.parse(&row.cells[i]).is_some();
        let Some(other) = (0..row.cells.len()).find(holds_item) else {
            return Ok(());
        };
        let (a, b) = (
            other.min(self.item_column) + 1,
            other.max(self.item_column) + 1,
        );
        let noun = self.kind.noun();
        let message = format!("columns {a} and {b} each hold {noun}; choose one with --column");
        Err(InputError::at(row.line, message))
    }

    fn not_an_item(&self, row: &Row, text: &str) -> InputError {
        let column = self.item_column + 1;
        let whole = quoted(row.cells.join(" ").trim());
        let found = match text {
            "" => format!("{whole} has nothing in column {column}"),
            _ if self.separator == Separator::Blanks && self.options.column.is_none() => {
                format!("{whole} is not {}", self.kind.noun())
            }
            _ => format!("{} is not {}", quoted(text), self.kind.noun()),
        };
        let advice = "correct the line or comment it out with `#`, \
                      or say what to read with --items, --column or --where";
        InputError::at(row.line, format!("{found}; {advice}"))
    }
}

fn cell(row: &Row, column: usize) -> Result<&str, InputError> {
    row.cells.get(column).map(String::as_str).ok_or_else(|| {
        let (text, column) = (quoted(&row.cells.join(" ")), column + 1);
        let advice = "correct the line or comment it out with `#`, or check --column and --where";
        InputError::at(row.line, format!("{text} has no column {column}; {advice}"))
    })
}

fn columns(options: &ListOptions) -> impl Iterator<Item = &Column> {
    let conditions = options.conditions.iter();
    options
        .column
        .iter()
        .chain(conditions.map(|condition| &condition.column))
}

fn names(options: &ListOptions) -> impl Iterator<Item = &Column> {
    columns(options).filter(|column| matches!(column, Column::Name(_)))
}

fn is_usual_title(title: &str) -> bool {
    const WORDS: &str = "ip ips ipv4 ipv6 addr address addresses ipaddress host hostname cidr \
        network src dst srcip dstip source destination client remote indicator indicators ioc \
        value domain domains fqdn name hash hashes md5 sha1 sha256 sha512 file";
    let title = title.to_lowercase();
    let mut words = title.split([' ', '_', '-']);
    words.all(|word| WORDS.split(' ').any(|usual| usual == word))
}

fn missing_header(text: &str, options: &ListOptions) -> InputError {
    let wanted: Vec<_> = names(options)
        .map(|name| quoted(&name.to_string()))
        .collect();
    let wanted = wanted.join(" and one named ");
    match Rows::new(text, Separator::None).flatten().next() {
        Some(first) => InputError::at(
            first.line,
            format!(
                "neither the first row, {}, nor a comment above it is a header with exactly one \
                 column named {wanted}; check the name, or give the column's number",
                quoted(&first.cells[0])
            ),
        ),
        None => InputError::new("the list has no items"),
    }
}
