//! Ballots as spreadsheets save them.

use transom::workload::Ballots;

#[test]
fn every_spelling_gives_the_same_votes() {
    for text in [
        "roof,Motion #2\nyes,no\nno,no\n",
        "\u{feff}# 2026\r\nvoter;roof;Motion #2\r\nnorth;TRUE;False\r\n;;\r\nsouth; 0 ;N # late\r\n",
        "sep=;\nid;\"roof\";\"Motion #2\";\n1;1;0;\n2;0;0;\n",
        "flat\troof\tMotion #2 # agenda\nflat #1\tYes\tNo\nflat #2\tNO\tno\n",
    ] {
        let ballots = Ballots::parse(text.as_bytes()).expect(text);
        assert_eq!(ballots.proposals, ["roof", "Motion #2"], "{text}");
        assert_eq!(ballots.votes, [[1, 0], [0, 0]], "{text}");
    }
}

#[test]
fn a_doubtful_ballot_is_an_error_with_its_line() {
    for (text, line, cause) in [
        ("a,b\nyes,no\nmaybe,no\n", 3, "`maybe`"),
        ("a,b\nyes,\n", 2, "missing"),
        ("a,b\nyes,no,no\n", 2, "3 votes"),
        ("a,a\nyes,no\n", 1, "two proposals"),
        ("yes,no\nno,no\n", 1, "header"),
        ("voter,a\nnorth,yes\nNorth,no\n", 3, "two rows"),
    ] {
        let error = Ballots::parse(text.as_bytes()).expect_err(text);
        assert!(
            error.line == Some(line) && error.message.contains(cause),
            "{error}"
        );
    }
    assert!(Ballots::parse(b"a,b\n").is_err());
}
