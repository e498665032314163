//! Ballots as spreadsheets save them.

use transom::workload::Ballots;

#[test]
fn every_spelling_gives_the_same_votes() {
    for text in [
        "roof,Motion #2\nyes,no\nno,no\n",
        "\u{feff}# 2026\r\nvoter;roof;Motion #2\r\nnorth;TRUE;False\r\n;;\r\nsouth; 0 ;N # late\r\n",
        "sep=;\nid;\"roof\";\"Motion #2\";\n1;1;0;\n2;0;0;\n",
        "# Annual meeting\n# voter,roof,\"Motion #2\"\n#\nnorth,y,n\nsouth,n,n\n",
        "roof\tMotion #2\tVoter\nyes\tno\tflat 1\nno\tno\tflat 2\n",
        "voter  roof  \"Motion #2\"\nnorth  yes  no\nsouth  no  no\n",
        "flat\troof\tMotion #2 # agenda\nflat #1\tYes\tNo\nflat #2\tNO\tno\n",
    ] {
        let ballots = Ballots::parse(text.as_bytes()).expect(text);
        assert_eq!(ballots.proposals, ["roof", "Motion #2"], "{text}");
        assert_eq!(ballots.votes, [[1, 0], [0, 0]], "{text}");
    }
}

#[test]
fn without_a_header_proposals_are_numbered_and_no_row_is_lost() {
    for text in [
        "yes,no\nno,no\n",
        "# Annual meeting\n1;0\n0;0\n",
        "north,1,0\nsouth,0,0\n",
        "1,2\n1,0\n0,0\n",
    ] {
        let ballots = Ballots::parse(text.as_bytes()).expect(text);
        assert_eq!(ballots.proposals, ["1", "2"], "{text}");
        assert_eq!(ballots.votes, [[1, 0], [0, 0]], "{text}");
    }
}

#[test]
fn a_proposal_may_look_like_a_vote_or_a_title() {
    for names in [["x", "y"], ["party", "name"]] {
        let text = format!("{}\nyes,1\nno,0\n", names.join(","));
        assert_eq!(Ballots::parse(text.as_bytes()).unwrap().proposals, names);
    }
}

#[test]
fn a_doubtful_ballot_is_an_error_with_its_line() {
    for (text, line, cause) in [
        ("a,b\nyes,no\nmaybe,no\n", 3, "`maybe`"),
        ("a,b\nyes,\n", 2, "missing"),
        ("a,b\nyes,no,no\n", 2, "3 votes"),
        ("a,a\nyes,no\n", 1, "two proposals"),
        ("yes,maybe\nno,no\n", 1, "`maybe`"),
        ("a,b\n,no\n,yes\n", 2, "missing"),
        ("flat,a\n1,no\n2,yes\n", 3, "`voter`"),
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
