//! Reads a table with a column for each proposal and a row for each voter.

use std::collections::HashSet;
use std::path::Path;

use super::error::quoted;
use super::table::{Row, Rows, Separator, banner_headers};
use super::{InputError, text};

/// Every voter's answer to every proposal.
///
/// ```
/// let ballots = transom::workload::Ballots::parse(b"voter;roof;lift\nnorth;Yes;0\nsouth;TRUE;no\n")?;
/// assert_eq!(ballots.votes, [[1, 0], [1, 0]]);
/// assert_eq!(ballots.passed(&[1, 0]), ["roof"]);
/// # Ok::<(), transom::workload::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ballots {
    /// The names in the header or, without one, the numbers from 1.
    pub proposals: Vec<String>,
    /// The names in the first column or, without any, the numbers from 1.
    pub voters: Vec<String>,
    /// For each voter, 1 or 0 for each proposal.
    pub votes: Vec<Vec<u64>>,
}

impl Ballots {
    /// Reads a ballot file.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        text::read(path, Self::parse)
    }

    /// Reads the contents of a ballot file.
    pub fn parse(bytes: &[u8]) -> Result<Self, InputError> {
        let text = text::decode(bytes)?;
        let (header, rows) = table(&text, separator(&text))?;
        let first_vote = usize::from(has_names(header.as_ref(), &rows));
        let proposals = match &header {
            Some(header) => proposals(header, first_vote)?,
            None => numbers(rows[0].cells.len() - first_vote),
        };
        let votes = rows.iter().map(|row| votes(row, first_vote, &proposals));
        Ok(Self {
            votes: votes.collect::<Result<_, _>>()?,
            voters: match first_vote {
                0 => numbers(rows.len()),
                _ => names(&rows)?,
            },
            proposals,
        })
    }

    /// The proposals whose bit is set in the result.
    pub fn passed(&self, result: &[u64]) -> Vec<String> {
        let outcomes = self.proposals.iter().zip(result);
        outcomes
            .filter(|(_, bit)| **bit == 1)
            .map(|(name, _)| name.clone())
            .collect()
    }
}

fn numbers(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}

fn vote(cell: &str) -> Option<u64> {
    match cell.to_ascii_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "1.0" => Some(1),
        "no" | "n" | "false" | "0" | "0.0" => Some(0),
        _ => None,
    }
}

/// The separator that lays bare the most votes.
fn separator(text: &str) -> Separator {
    let score = |&separator: &Separator| {
        let rows = Rows::new(text, separator).take(50).flatten();
        rows.flat_map(|row| row.cells)
            .filter(|cell| vote(cell).is_some())
            .count()
    };
    let best = Separator::ALL.into_iter().rev().max_by_key(score);
    best.unwrap_or(Separator::None)
}

/// The header, from the first row or the banner above it, and at least one row of votes.
fn table(text: &str, separator: Separator) -> Result<(Option<Row>, Vec<Row>), InputError> {
    let no_ballots = || {
        InputError::new("there are no ballots; give a header of proposals and a row for each voter")
    };
    let all = Rows::new(text, separator);
    // A proposal may be called `Motion #2`, so in the header only ` # ` opens a comment.
    let mut below = all.clone().needing(usize::MAX);
    let mut first = below.next().ok_or_else(no_ballots)??;
    if let Some(last) = first.cells.iter().position(|cell| cell.contains(" # ")) {
        first.cells.truncate(last + 1);
        let name = first.cells[last].split(" # ").next().unwrap_or_default();
        first.cells[last] = name.trim().to_owned();
    }
    let width = first.cells.len();
    let read = |rows: Rows<'_>| {
        let rows = rows.needing(width).of_width(width);
        rows.map(|row| row.map(without_empty_end))
            .collect::<Result<Vec<_>, _>>()
    };
    let (first, rows) = (without_empty_end(first), read(below)?);
    if first.cells.is_empty() {
        return Err(no_ballots());
    }
    if !is_ballot(&first, &rows) {
        return (!rows.is_empty())
            .then_some((Some(first), rows))
            .ok_or_else(no_ballots);
    }
    // Any sentence splits at blanks, and any comment is one cell.
    let is_header = |row: &Row| {
        let is_table = separator != Separator::Blanks && row.cells.len() > 1;
        is_table && row.cells.len() == first.cells.len() && !is_ballot(row, &rows)
    };
    let mut banner = banner_headers(text, separator).into_iter();
    Ok((banner.find(is_header), read(all)?))
}

fn without_empty_end(mut row: Row) -> Row {
    while row.cells.last().is_some_and(String::is_empty) {
        row.cells.pop();
    }
    row
}

/// Whether a row holds votes, and not the names of proposals, which may well be `x,y` or `1,2`.
fn is_ballot(row: &Row, below: &[Row]) -> bool {
    let is_word = |cell: &String| {
        let mut words = ["yes", "no", "true", "false"].into_iter();
        words.any(|word| cell.eq_ignore_ascii_case(word))
    };
    let votes = &row.cells[usize::from(row.cells.len() > 1 && are_names(below))..];
    let readable = votes.iter().filter_map(|cell| vote(cell)).count();
    !is_title_of_names(&row.cells[0]) && (2 * readable > votes.len() || votes.iter().any(is_word))
}

fn is_title_of_names(title: &str) -> bool {
    const TITLES: [&str; 9] = [
        "",
        "voter",
        "voters",
        "voter id",
        "voter name",
        "name",
        "id",
        "member",
        "party",
    ];
    TITLES.contains(&title.to_lowercase().replace(['_', '-'], " ").as_str())
}

/// Whether each row starts with something other than a vote.
fn are_names(rows: &[Row]) -> bool {
    let is_name = |cell: &String| !cell.is_empty() && vote(cell).is_none();
    rows.iter().all(|row| is_name(&row.cells[0]))
}

fn has_names(header: Option<&Row>, rows: &[Row]) -> bool {
    let is_titled = header.is_some_and(|header| is_title_of_names(&header.cells[0]));
    header.unwrap_or(&rows[0]).cells.len() > 1 && (is_titled || are_names(rows))
}

fn proposals(header: &Row, first_vote: usize) -> Result<Vec<String>, InputError> {
    let names = &header.cells[first_vote..];
    let refuse = |message: String| Err(InputError::at(header.line, message));
    let mut seen = HashSet::new();
    for (column, name) in (first_vote + 1..).zip(names) {
        if name.is_empty() {
            return refuse(format!("column {column} has no name; name its proposal"));
        }
        if !seen.insert(name) {
            return refuse(format!(
                "two proposals are named {}; rename one",
                quoted(name)
            ));
        }
    }
    Ok(names
        .iter()
        .map(|name| name.replace(char::is_control, " "))
        .collect())
}

fn names(rows: &[Row]) -> Result<Vec<String>, InputError> {
    let mut seen = HashSet::new();
    let repeats =
        |row: &&Row| !row.cells[0].is_empty() && !seen.insert(row.cells[0].to_lowercase());
    if let Some(row) = rows.iter().find(repeats) {
        let name = quoted(&row.cells[0]);
        let message = format!("the voter {name} has two rows; keep one");
        return Err(InputError::at(row.line, message));
    }
    Ok(rows.iter().map(|row| row.cells[0].clone()).collect())
}

fn votes(row: &Row, first_vote: usize, proposals: &[String]) -> Result<Vec<u64>, InputError> {
    let cells = &row.cells[first_vote..];
    if cells.len() > proposals.len() {
        let (found, expected) = (cells.len(), proposals.len());
        let message = format!(
            "this row has {found} votes, and there are {expected} proposals; \
             make them agree, and comment out any title above the header with `#`"
        );
        return Err(InputError::at(row.line, message));
    }
    let answer = |(index, proposal): (usize, &String)| {
        let cell = cells.get(index).map_or("", String::as_str);
        vote(cell).ok_or_else(|| {
            let found = if cell.is_empty() {
                "missing".into()
            } else {
                quoted(cell)
            };
            let proposal = quoted(proposal);
            let mut message =
                format!("the vote on {proposal} is {found}; write yes/no, 1/0 or true/false");
            if first_vote + index == 0 && proposals.len() > 1 {
                message += ", or call this column `voter` if it names the voters";
            }
            InputError::at(row.line, message)
        })
    };
    proposals.iter().enumerate().map(answer).collect()
}
