//! Lines of JSON that nearly fit the template of those before them.

use bstr::ByteSlice;
use pathroll_tests::local;
use pathroll_tests::random::{for_seeds, pick};

use crate::assert_rows;

/// The first line of an input always goes to the parser, so there a line shows what it is.
#[test]
fn a_line_gives_the_same_after_lines_of_its_shape_as_before_them() {
    let usual = r#"{"id":-10.5,"path":"/a/b","note":null,"in":{"n":12,"tags":["x"]},"end":"z"}"#;
    let options = ["--input-format=jsonl", "--count", "--sum=in.n", "--max-text=id", "--skip-bad"];
    for_seeds(400, |rng| {
        let mut odd = usual.as_bytes().to_vec();
        for _ in 0..rng.usize(1..3) {
            let (start, piece) = (
                rng.usize(..odd.len()),
                pick(
                    rng,
                    &["", "0", "1", "e", ".", "-", "\"", "\\", "\\n", " ", "\t", "}", ",", "null"],
                ),
            );
            odd.splice(start..start + rng.usize(..2), piece.bytes());
        }
        let (usual, odd) = (format!("{usual}\n").repeat(3), format!("{}\n", odd.as_bstr()));
        let after =
            local(&options, [&usual, &odd, &usual].map(String::as_str).concat().as_bytes()).ok();
        let before =
            local(&options, [&odd, &usual, &usual].map(String::as_str).concat().as_bytes()).ok();
        assert_rows(&after, &before, &[odd]);
    });
}
