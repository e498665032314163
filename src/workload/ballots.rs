//! Reads a table with a header of proposals and a row for each voter.

use std::collections::HashSet;
use std::path::Path;

use super::error::quoted;
use super::table::{Row, Rows, Separator};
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
        let first_vote = usize::from(has_names(&header, &rows));
        let proposals = proposals(&header, first_vote)?;
        let votes = rows.iter().map(|row| votes(row, first_vote, &proposals));
        Ok(Self {
            votes: votes.collect::<Result<_, _>>()?,
            voters: match first_vote {
                0 => (1..=rows.len()).map(|number| number.to_string()).collect(),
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

fn table(text: &str, separator: Separator) -> Result<(Row, Vec<Row>), InputError> {
    // A proposal may be called `Motion #2`, so in the header only ` # ` opens a comment.
    let mut rows = Rows::new(text, separator).needing(usize::MAX);
    let no_ballots = || {
        InputError::new("there are no ballots; give a header of proposals and a row for each voter")
    };
    let mut header = rows.next().ok_or_else(no_ballots)??;
    if let Some(last) = header.cells.iter().position(|cell| cell.contains(" # ")) {
        header.cells.truncate(last + 1);
        let name = header.cells[last].split(" # ").next().unwrap_or_default();
        header.cells[last] = name.trim().to_owned();
    }
    let width = header.cells.len();
    let mut rows: Vec<Row> = rows
        .needing(width)
        .of_width(width)
        .collect::<Result<_, _>>()?;
    for row in rows.iter_mut().chain([&mut header]) {
        while row.cells.last().is_some_and(String::is_empty) {
            row.cells.pop();
        }
    }
    if rows.is_empty() || header.cells.is_empty() {
        return Err(no_ballots());
    }
    Ok((header, rows))
}

fn has_names(header: &Row, rows: &[Row]) -> bool {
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
    let title = header.cells[0].to_lowercase().replace(['_', '-'], " ");
    let holds_no_vote = rows.iter().all(|row| vote(&row.cells[0]).is_none());
    header.cells.len() > 1 && (TITLES.contains(&title.as_str()) || holds_no_vote)
}

fn proposals(header: &Row, first_vote: usize) -> Result<Vec<String>, InputError> {
    let names = &header.cells[first_vote..];
    let refuse = |message: String| Err(InputError::at(header.line, message));
    if names.iter().all(|name| vote(name).is_some()) {
        return refuse("the first row holds votes; put a header of proposals above it".into());
    }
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
            "this row has {found} votes, but the header names {expected}; \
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
            let message =
                format!("the vote on {proposal} is {found}; write yes/no, 1/0 or true/false");
            InputError::at(row.line, message)
        })
    };
    proposals.iter().enumerate().map(answer).collect()
}
