//! A page as one HTML file, with no script and nothing to fetch.

use super::{Block, Page, Sheet};

const STYLE: &str = "\
body{font:15px/1.5 system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:1100px;margin:2em auto;padding:0 1em}\
h1{font-size:1.4em;overflow-wrap:anywhere}h2{font-size:1.05em;margin:1.6em 0 .4em}\
.scroll{overflow-x:auto;margin:1em 0}table{border-collapse:collapse;font-size:.93em}\
th,td{padding:.25em .7em;text-align:left;white-space:nowrap}th{border-bottom:1px solid #1b1f24;white-space:normal;vertical-align:bottom}\
tbody tr:nth-child(even){background:#f3f5f7}.figure{text-align:right;font-variant-numeric:tabular-nums}\
dl{display:grid;grid-template-columns:max-content 1fr;gap:.2em 1.2em}dt{color:#57606a}\
dd{margin:0}dd,li{overflow-wrap:anywhere}figure{margin:1.5em 0}svg{max-width:100%;height:auto}";

pub(super) fn write(page: &Page) -> String {
    let title = escape(&page.title);
    let body: String = page
        .blocks
        .iter()
        .map(|block| write_block(block) + "\n")
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n\
         <title>{title}</title>\n<style>{STYLE}</style>\n</head>\n\
         <body>\n<h1>{title}</h1>\n{body}</body>\n</html>\n"
    )
}

fn write_block(block: &Block) -> String {
    let heading = |title: &str| {
        if title.is_empty() {
            String::new()
        } else {
            element("h2", title)
        }
    };
    match block {
        Block::Facts(facts) => {
            let pairs = facts
                .iter()
                .map(|(name, value)| element("dt", name) + &element("dd", value));
            format!("<dl>{}</dl>", pairs.collect::<String>())
        }
        Block::Table(title, sheet) => heading(title) + &write_table(sheet),
        Block::List(title, lines) => {
            let items: String = lines.iter().map(|line| element("li", line)).collect();
            format!("{}<ul>{items}</ul>", heading(title))
        }
        Block::Chart(chart) => chart
            .svg()
            .map(|svg| format!("<figure>{svg}</figure>"))
            .unwrap_or_default(),
    }
}

fn write_table(sheet: &Sheet) -> String {
    let row = |tag: &str, texts: Vec<&String>| {
        let cells = texts.into_iter().enumerate().map(|(column, text)| {
            let class = if sheet.is_numeric(column) {
                " class=\"figure\""
            } else {
                ""
            };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let head = row("th", sheet.columns.iter().collect());
    let rows = sheet
        .rows
        .iter()
        .map(|cells| row("td", cells.iter().map(|cell| &cell.text).collect()));
    let body: String = rows.collect();
    format!(
        "<div class=\"scroll\"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>"
    )
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

fn escape(text: &str) -> String {
    let text = super::printable(text).replace('&', "&amp;");
    text.replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
