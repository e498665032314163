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
    /// Their names or, without any, the numbers from 1.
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
        let names_at = column_of_names(header.as_ref(), &rows);
        let proposals = match &header {
            Some(header) => proposals(header, names_at)?,
            None => numbers(other_cells(&rows[0], names_at).count()),
        };
        let votes = rows.iter().map(|row| votes(row, names_at, &proposals));
        Ok(Self {
            votes: votes.collect::<Result<_, _>>()?,
            voters: match names_at {
                Some(column) => names(&rows, column)?,
                None => numbers(rows.len()),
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

fn is_word_of_vote(cell: &str) -> bool {
    let mut words = ["yes", "no", "true", "false"].into_iter();
    words.any(|word| cell.eq_ignore_ascii_case(word))
}

/// The separator that lays bare the most votes. Blanks are the last resort, as they would find a
/// vote in the name `flat 1`.
fn separator(text: &str) -> Separator {
    let score = |&separator: &Separator| {
        // ` #` may open a comment after a vote, or be part of a name before one.
        let readings = [0, usize::MAX].map(|cells| Rows::new(text, separator).needing(cells));
        let rows = readings.into_iter().flat_map(|rows| rows.take(50));
        rows.flatten()
            .flat_map(|row| row.cells)
            .filter(|cell| vote(cell).is_some())
            .count()
    };
    let marks = Separator::ALL.into_iter().rev();
    let best = marks.filter(|&s| s != Separator::Blanks).max_by_key(score);
    best.filter(|best| score(best) > 0)
        .unwrap_or(Separator::Blanks)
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
    let votes = &row.cells[usize::from(row.cells.len() > 1 && are_names(below))..];
    let readable = votes.iter().filter_map(|cell| vote(cell)).count();
    !is_title_of_names(&row.cells[0])
        && (2 * readable > votes.len() || votes.iter().any(|cell| is_word_of_vote(cell)))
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

fn column_of_names(header: Option<&Row>, rows: &[Row]) -> Option<usize> {
    let titles = header.map_or(&[][..], |header| &header.cells);
    // A lone voter may be number 1, but a column of votes under `party` is a proposal.
    let is_titled = |&column: &usize| {
        let is_vote = |cell| is_word_of_vote(cell) || (column > 0 && vote(cell).is_some());
        is_title_of_names(&titles[column])
            && (column == 0 || !titles[column].is_empty())
            && !rows.iter().all(|row| is_vote(cell(row, column)))
    };
    let width = header.unwrap_or(&rows[0]).cells.len();
    let titled = (0..titles.len()).find(is_titled);
    let first = are_names(rows).then_some(0);
    first.or(titled).filter(|_| width > 1)
}

fn cell(row: &Row, column: usize) -> &str {
    row.cells.get(column).map_or("", String::as_str)
}

/// The cells beside the voter's name, each with its column's number.
fn other_cells(row: &Row, names_at: Option<usize>) -> impl Iterator<Item = (usize, &String)> {
    let cells = (1..).zip(&row.cells);
    cells.filter(move |(number, _)| Some(number - 1) != names_at)
}

fn proposals(header: &Row, names_at: Option<usize>) -> Result<Vec<String>, InputError> {
    let refuse = |message: String| Err(InputError::at(header.line, message));
    let mut seen = HashSet::new();
    let proposal = |(column, name): (usize, &String)| {
        if name.is_empty() {
            return refuse(format!("column {column} has no name; name its proposal"));
        }
        if !seen.insert(name.clone()) {
            let name = quoted(name);
            return refuse(format!("two proposals are named {name}; rename one"));
        }
        Ok(name.replace(char::is_control, " "))
    };
    other_cells(header, names_at).map(proposal).collect()
}

fn names(rows: &[Row], column: usize) -> Result<Vec<String>, InputError> {
    let mut seen = HashSet::new();
    let name = |row: &Row| match cell(row, column) {
        name if name.is_empty() || seen.insert(name.to_lowercase()) => Ok(name.to_owned()),
        name => {
            let message = format!("the voter {} has two rows; keep one", quoted(name));
            Err(InputError::at(row.line, message))
        }
    };
    rows.iter().map(name).collect()
}

fn votes(row: &Row, names_at: Option<usize>, proposals: &[String]) -> Result<Vec<u64>, InputError> {
    let cells: Vec<_> = other_cells(row, names_at).map(|(_, cell)| cell).collect();
    if cells.len() > proposals.len() {
        let (found, expected) = (cells.len(), proposals.len());
        let message = format!(
            "this row has {found} votes, but the first row has room for {expected}; \
             make them agree, and comment out any title above the header with `#`"
        );
        return Err(InputError::at(row.line, message));
    }
    let answer = |(index, proposal): (usize, &String)| {
        let cell = cells.get(index).map_or("", |cell| cell.as_str());
        vote(cell).ok_or_else(|| {
            let found = if cell.is_empty() {
                "missing".into()
            } else {
                quoted(cell)
            };
            let proposal = quoted(proposal);
            let mut message =
                format!("the vote on {proposal} is {found}; write yes/no, 1/0 or true/false");
            if names_at.is_none() && !cell.is_empty() {
                message += ", or call this column `voter` if it names the voters";
            }
            InputError::at(row.line, message)
        })
    };
    proposals.iter().enumerate().map(answer).collect()
}
