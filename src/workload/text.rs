//! From a file's bytes to text with `\n` line ends, whatever saved it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::InputError;

/// Reads a file and parses its bytes, naming the file in any error.
pub(super) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, InputError>,
) -> Result<T, InputError> {
    std::fs::read(path)
        .map_err(|error| InputError::new(format!("cannot read this file: {error}")))
        .and_then(|bytes| parse(&bytes))
        .map_err(|error| error.in_file(path))
}

pub(super) fn decode(bytes: &[u8]) -> Result<String, InputError> {
    if bytes.starts_with(b"\x1f\x8b") || bytes.starts_with(b"PK\x03\x04") {
        return Err(InputError::new(
            "this is an archive or a workbook; unpack it, or save it as CSV",
        ));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
    let text = encoding
        .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| InputError::new("this is not UTF-8 or UTF-16 text; save it as UTF-8"))?;
    // Joined files keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
    let text = text
        .trim_end_matches('\x1a')
        .replace(['\u{feff}', '\u{200b}'], "")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    refuse_markup(&text)?;
    Ok(text)
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let start = &bytes[..bytes.len().min(1024)];
    let mostly_zero = |offset| {
        let zeros = start.iter().skip(offset).step_by(2).filter(|&&b| b == 0);
        zeros.count() * 4 > start.len()
    };
    if mostly_zero(1) {
        UTF_16LE
    } else if mostly_zero(0) {
        UTF_16BE
    } else if str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        WINDOWS_1252
    }
}

/// A failed download leaves the server's error page where the list should be.
fn refuse_markup(text: &str) -> Result<(), InputError> {
    const TAGS: [&str; 8] = [
        "<!doctype",
        "<html",
        "<head>",
        "<body",
        "<title>",
        "<h1>",
        "<?xml",
        "<!--",
    ];
    let opens_page = |line: &str| {
        let line = line.trim_start();
        line.starts_with('<') && TAGS.iter().any(|tag| line.to_lowercase().starts_with(tag))
    };
    match (1..).zip(text.lines()).find(|(_, line)| opens_page(line)) {
        Some((line, _)) => Err(InputError::at(
            line,
            "this is an HTML page, probably a server's error message; download the file again",
        )),
        None => Ok(()),
    }
}
