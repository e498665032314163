//! Lists as threat feeds publish them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use transom::workload::{InputError, ItemKind, List, ListOptions, Ranges};

const BOTH: [&str; 2] = ["192.0.2.1", "198.51.100.7"];

fn column(column: &str) -> ListOptions {
    ListOptions {
        column: Some(column.parse().unwrap()),
        ..ListOptions::default()
    }
}

fn kind(kind: ItemKind) -> ListOptions {
    ListOptions {
        items: Some(kind),
        ..ListOptions::default()
    }
}

fn ranges(ranges: Ranges) -> ListOptions {
    ListOptions {
        ranges,
        ..ListOptions::default()
    }
}

fn items(text: impl AsRef<[u8]>, options: &ListOptions) -> Vec<String> {
    let shown = String::from_utf8_lossy(text.as_ref());
    List::parse(text.as_ref(), options)
        .unwrap_or_else(|e| panic!("{e} in {shown:?}"))
        .items
}

fn refusal(text: &str, options: &ListOptions) -> InputError {
    List::parse(text.as_bytes(), options).expect_err(text)
}

#[test]
fn untidy_lists_need_no_options() {
    for text in [
        "192.0.2.1\n198.51.100.7",
        "\u{feff}# banner\r\n\r\n  198.51.100.7  \r\n; note\r\n192.0.2.1\r\n192.0.2.1\r\n",
        "192.0.2.1\r198.51.100.7\r",
        "192.0.2.1 # seen with 192.0.2.9, twice\n198.51.100.7 ; 192.0.2.9\n",
        "192.0.2.1#4#2#Malicious host\n198.51.100.7;SBL1\n",
        "192.0.2.1\t5\n198.51.100.7\t3\n",
        "ip\n\"192.0.2.1\"\n'198.51.100.7'\n",
        "seen,address\n2026-01-02,192.0.2.1\n,\n2026-01-03,198.51.100.7\n",
        "192.0.2.1,\"two\nlines, \"\"quoted\"\"\"\n198.51.100.7,x\n",
        "192.000.002.001\n198[.]51[.]100(.)7:8080\n::FFFF:192.0.2.1\n192.0.2.1/32\n",
    ] {
        assert_eq!(items(text, &ListOptions::default()), BOTH, "{text:?}");
    }
}

#[test]
fn utf_16_and_latin_1_are_read() {
    let text = "# Zürich\r\n192.0.2.1\r\n198.51.100.7\r\n";
    for mark in ["", "\u{feff}"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = format!("{mark}{text}")
                .encode_utf16()
                .flat_map(order)
                .collect();
            assert_eq!(items(bytes, &ListOptions::default()), BOTH);
        }
    }
    let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
    assert_eq!(items(latin, &ListOptions::default()), BOTH);
}

#[test]
fn columns_are_found_under_any_separator_and_header() {
    for separator in [",", ";", "\t", "   ", ", ", " ; ", "|"] {
        for quote in ["", "\""] {
            let row =
                |cells: [&str; 3]| cells.map(|c| format!("{quote}{c}{quote}")).join(separator);
            let header = row(["src", "Dst_IP", "port"]);
            let rows = BOTH
                .map(|address| row(["203.0.113.9", address, "443"]))
                .join("\n");
            for above in [
                format!("# A feed of dst_ip values\n#\n{header}\n"),
                format!("####\n# A feed\n# {header}\n####\n"),
                format!("; Columns: {header}\n"),
            ] {
                let text = format!("{above}{rows}\n# END 2 entries\n");
                assert_eq!(items(&text, &column("dst_ip")), BOTH, "{text}");
                assert_eq!(items(&text, &column("2")), BOTH, "{text}");
            }
            assert_eq!(items(&rows, &column("2")), BOTH, "{rows}");
            // Without --column, ` ; ` opens a comment.
            if separator != " ; " {
                assert!(
                    refusal(&rows, &ListOptions::default())
                        .message
                        .contains("--column")
                );
            }
            assert!(refusal(&rows, &column("dst_ip")).message.contains("dst_ip"));
        }
    }
}

#[test]
fn an_empty_first_cell_is_no_comment() {
    let text = "note;ip\n;192.0.2.1\n; a remark\n;old;192.0.2.9\nx;198.51.100.7\n";
    assert_eq!(items(text, &column("ip")), BOTH);
}

#[test]
fn conditions_choose_rows_and_are_counted() {
    let text =
        "name,value,type\nnet #1,192.0.2.1,ip\nb,example.com,domain\nc,198.51.100.7,IP # new\n";
    let options = ListOptions {
        conditions: vec!["type=ip".parse().unwrap()],
        ..column("value")
    };
    let list = List::parse(text.as_bytes(), &options).unwrap();
    assert_eq!(list.items, BOTH);
    assert!(list.notes.contains(&"1 row left out by --where".into()));
}

#[test]
fn spellings_of_one_item_are_one_item() {
    let v6 = "2001:db8::a\n2001:0DB8:0:0:0:0:0:000A\n[2001:db8::a]\n[2001:db8::a]:443\n2001[:]db8::0.0.0.010\n";
    assert_eq!(items(v6, &ListOptions::default()), ["2001:db8::a"]);
    assert_eq!(
        items("192.000.002.010", &ListOptions::default()),
        ["192.0.2.10"]
    );
    let domains = "BÜCHER.example.\nxn--bcher-kva[.]example\n";
    assert_eq!(
        items(domains, &kind(ItemKind::Domain)),
        ["xn--bcher-kva.example"]
    );
    assert_eq!(
        items("0.0.0.0 ads.example\n", &kind(ItemKind::Domain)),
        ["ads.example"]
    );
    let hashes = format!("{}  file.exe\n{}\n", "AB".repeat(16), "ab".repeat(16));
    assert_eq!(items(hashes, &kind(ItemKind::Hash)), ["ab".repeat(16)]);
    let texts = "C#, the language # note\n\"a;b\"\na;b\n";
    assert_eq!(
        items(texts, &kind(ItemKind::Text)),
        ["C#, the language", "a;b"]
    );
}

#[test]
fn ranges_are_refused_skipped_or_expanded() {
    let text = "198.51.100.7\n192.0.2.0/31 ; SBL1\n2001:db8::1-2001:db8::2\n";
    let error = refusal(text, &ranges(Ranges::Error));
    assert!(error.line == Some(2) && error.message.contains("--ranges"));
    let skipped = List::parse(text.as_bytes(), &ranges(Ranges::Skip)).unwrap();
    assert_eq!(
        (skipped.items.len(), &*skipped.notes[0]),
        (1, "2 ranges skipped")
    );
    let expanded = [
        "192.0.2.0",
        "192.0.2.1",
        "198.51.100.7",
        "2001:db8::1",
        "2001:db8::2",
    ];
    assert_eq!(items(text, &ranges(Ranges::Expand)), expanded);
    assert_eq!(
        items("192.0.2.0/255.255.255.254", &ranges(Ranges::Expand)),
        expanded[..2]
    );
    for huge in ["10.0.0.0/8", "::/0", "0.0.0.0/0"] {
        assert!(
            refusal(huge, &ranges(Ranges::Expand))
                .message
                .contains("capped")
        );
    }
}

#[test]
fn a_bad_line_is_an_error_wherever_it_stands() {
    for bad in [
        "192.0.2.256",
        "192.0.2",
        "192.0.2.1.5",
        "not-an-ip",
        "no address",
        "0x7f.0.0.1",
        "+1.2.3.4",
        "192.0.2.0/33",
        "fe80::1%eth0",
        "192.0.2.3 192.0.2.4",
        "192.0.2.3;192.0.2.4",
        "\"192.0.2.3",
    ] {
        for place in 0..3 {
            let mut lines = BOTH.to_vec();
            lines.insert(place, bad);
            let error = refusal(&lines.join("\n"), &ListOptions::default());
            assert_eq!(error.line, Some(place as u32 + 1), "{bad}: {error}");
        }
    }
}

#[test]
fn empty_lists_and_error_pages_are_refused() {
    for text in ["", "\n\n", "# nothing today\n", "ip\n"] {
        assert!(
            refusal(text, &ListOptions::default())
                .message
                .contains("no items")
        );
    }
    let page = "\n<!DOCTYPE html>\n<html><body>429 Too Many Requests</body></html>";
    assert!(
        refusal(page, &kind(ItemKind::Text))
            .message
            .contains("HTML")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused(text in "(192\\.0\\.2\\.1|yes|ip|[\",;#\t \n:/\\[\\]é\u{a0}-]){0,24}") {
        for options in [ListOptions::default(), column("ip"), column("2"), kind(ItemKind::Text)] {
            if let Ok(list) = List::parse(text.as_bytes(), &options) {
                prop_assert!(!list.items.is_empty());
            }
        }
        if let Ok(ballots) = transom::workload::Ballots::parse(text.as_bytes()) {
            prop_assert!(ballots.votes.iter().all(|votes| votes.len() == ballots.proposals.len()));
        }
    }
}
