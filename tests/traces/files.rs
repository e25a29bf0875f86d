//! Files as people and spreadsheets save them.

use super::{assert_refused, load, replay};
use crate::common::{flitsim, folder_with};

const PLAIN: &str = "cycle,source,destination,flits,id,after\n0,1,2,3,7,\n1000,4,5,6,8,7\n";

#[test]
fn every_spelling_of_a_table_gives_the_same_packets() {
    let expected = replay(PLAIN, "");
    let packets = expected.iter().map(|got| (got.offer.id, got.offer.created, got.offer.flits));
    assert_eq!(packets.collect::<Vec<_>>(), [(7, 0, 3), (8, 1000, 6)]);
    let rows = PLAIN.split_once('\n').unwrap().1;
    let spellings = [
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', ",,\n,,,\n\n  # a remark, with 5\" of text\n"),
        PLAIN.replace(',', ";"),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', " | "),
        PLAIN.replace(',', "   ").replace('\n', " \r\n "),
        PLAIN.replace("1000", "1e3").replace(",7\n", ",7.0\n"),
        PLAIN.replace(",7\n", ",\"[7, 7]\"\n").replace(",4,", ", \"4\","),
        PLAIN.to_uppercase().trim_end().to_owned(),
        PLAIN.replace("\n1000", "\ncycle,source,destination,flits,id,after\n1000"),
        format!("\u{feff}{PLAIN}\u{1a}"),
        format!("sep=,\nFlits by cycle from source to destination\nRun:,3\n\n{PLAIN}"),
        format!("# {PLAIN}"),
        format!("# cycle,source,destination,flits\n{PLAIN}"),
        format!("# no header\n{rows}"),
        ",id,after,flits,dst,src,cycle,note\n0,7,,3,2,1,0,\"two\nlines\"\n1,8,7,6,5,4,1000,\n"
            .into(),
    ];
    for text in spellings {
        assert_eq!(replay(&text, ""), expected, "{text:?}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(replay(utf16, ""), expected);
    assert_eq!(replay([PLAIN.as_bytes(), b"# caf\xe9 in Latin-1\n"].concat(), ""), expected);
}

/// Quotation marks send a line through the `csv` crate, which a bare line goes past.
#[test]
fn a_long_file_reads_the_same_bare_and_quoted() {
    const ROWS: u64 = 3000;
    let row = |number: u64| {
        let id = u64::MAX >> (number % 50) ^ number;
        let after = ["", "0", "0 0", " "][number as usize % 4];
        let note = "x".repeat(number as usize % 500);
        let (source, destination) = (number % 64, number * number % 61);
        format!("{number},{source:03},{destination},{},{id},{after},{note}", 1 + number % 3)
    };
    let file = |spell: fn(String) -> String| {
        let rows: String = (1..ROWS).map(row).map(spell).collect();
        format!("cycle,source,destination,flits,id,after,note\n0,0,0,1,0\n{rows}")
    };
    let quoted = file(|row| format!("\"{}\"\n", row.replace(',', "\",\"")));
    let expected = replay(quoted, "");
    assert_eq!(expected.len() as u64, ROWS);
    for bare in [file(|row| row + "\n"), file(|row| row + "\r\n")] {
        assert_eq!(replay(&bare, ""), expected);
        assert_refused(bare + "0,1,2\r3,1\n", "", ROWS + 2, "`destination` is");
    }
}

#[test]
fn errors_count_lines_as_an_editor_does() {
    let text =
        "Title\n\ncycle,source,destination,flits,note\n\n0,1,2,3,\"a\nb\"\n# remark\n\n\n5,1,x,3";
    for ending in ["\n", "\r\n", "\r"] {
        for tail in ["", "\n", "\n\n6,1,2,3\n", ",\"c\nd\"\n"] {
            let text = format!("{text}{tail}").replace('\n', ending);
            assert_refused(text, "", 10, "`destination` is `x`");
        }
    }
}

#[test]
fn no_row_is_lost_or_guessed_at() {
    let header = "cycle,source,destination,flits,note\n";
    for (row, cause) in [
        ("\"1,000\",1,2,3", "`cycle` is `1,000`"),
        ("1.000,1,2,3", "`cycle` is `1.000`"),
        ("1.5,1,2,3", "`cycle` is `1.5`"),
        ("-1,1,2,3", "`cycle` is `-1`"),
        ("99999999999999999999,1,2,3", "whole number"),
        ("#N/A,1,2,3", "`cycle` is `#N/A`"),
        ("0,1,2", "`flits` is empty"),
        ("0,1,2,3,4,5", "more than 5 fields"),
        ("0,1,2,3,\"open", "quotation mark"),
        ("# a,\"b\n0,1,2,3,c\"", "quotation mark"),
    ] {
        assert_refused(format!("{header}0,0,0,1\n{row}\n9,0,0,1\n"), "", 3, cause);
    }
    assert_refused(b"0,1,2,3\n0,1,2,3,\xe9\n", "", 2, "UTF-8");
    assert_refused("0,1,2\n0,1,2,3\n", "", 1, "neither the header nor a full row");
    assert_refused("O,1,2,3,4\n0,1,2,3\n", "", 1, "neither the header nor a full row");
}

#[test]
fn a_wrong_header_is_named() {
    for (header, cause) in [
        ("cycle,source,destination", "lacks `flits`"),
        ("cycle,source,destination,flits,aftr", "did you mean `after`"),
        ("cycle,source,destination,flits,src", "`source` appears twice"),
        ("from,to,when,size", "neither the header"),
    ] {
        assert_refused(format!("\n{header}\n0,1,2,3\n"), "", 2, cause);
    }
    assert_refused("", "", 1, "no header");
    let empty = load("cycle,source,destination,flits\n", "").0.err().unwrap();
    assert!(empty.to_string().contains("no packets"));
}

#[test]
fn a_trace_that_is_compressed_or_given_as_the_configuration_is_named_as_such() {
    let folder = folder_with(&[("a.csv.gz", "\x1f\x08\0\0\0\0"), ("a.csv", "0,0,1,1\n")]);
    for (words, name, expected) in [
        ("workload.kind=trace workload.file=", "a.csv.gz", "must not be compressed"),
        ("", "a.csv", "this is data"),
    ] {
        let error = flitsim(&format!("run {words}{}", folder.path().join(name).display())).stderr;
        assert!(error.contains(expected), "{error}");
    }
}
