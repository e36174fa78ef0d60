//! The syntax layer alone.

use mlir_syntax::{Kind, Position, Tree, Trivia, split};

fn assert_lossless(text: &[u8]) {
    let tree = Tree::parse(text);
    let mut written = Vec::new();
    tree.write(&mut written).unwrap();
    assert!(written == text, "{:?}", String::from_utf8_lossy(text));
    for token in 0..tree.end() {
        assert_eq!(tree.token_at(tree.span(token).start), token);
        assert!(tree.partner(token).is_none_or(|partner| tree.partner(partner) == Some(token)));
    }
    assert_eq!(split(text).iter().flat_map(|part| part.text).copied().collect::<Vec<_>>(), text);
}

fn top_level(text: &str) -> Vec<String> {
    let tree = Tree::parse(text);
    let span = |token| tree.span_of(token..tree.next_sibling(token));
    tree.siblings(0..tree.end()).map(|token| text[span(token)].into()).collect()
}

#[test]
fn every_file_prints_back() {
    crate::files::all().iter().for_each(|file| assert_lossless(&file.text));
}

#[test]
fn any_bytes_print_back() {
    let pieces: Vec<&[u8]> = b"( ) [ ] { } < > -> >= {-# #-} // / \" \\ % # ! @ ^ a 0x 1. e+ \n \r \t \0 \xff \xef\xbb\xbf -----"
        .split(|&byte| byte == b' ')
        .chain([&b" "[..]])
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let text: Vec<_> =
            (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_lossless(&text.concat());
    }
}

#[test]
fn arrows_and_comparisons_are_no_brackets() {
    let set = "<(i) : (i >= 0, i <= 9, i < = 9)>";
    assert_eq!(
        top_level(&format!("set{set} -> map<() -> (1)>=")),
        ["set", set, "->", "map", "<() -> (1)>", "="]
    );
}

#[test]
fn a_dialects_body_is_one_token_without_comments() {
    let text = "#a.b<http://c, \">\", (d) -> e> !f.g<h> // <";
    assert_eq!(top_level(text), ["#a.b<http://c, \">\", (d) -> e>", "!f.g<h>"]);
}

#[test]
fn tokens_and_trivia_have_kinds() {
    use Kind::*;
    let tree = Tree::parse("%a#1 ^b @\"c d\" 1.5e-3 e.f \"\\\"\" {-# #-} : // g\r\n");
    let kinds: Vec<_> = (0..=tree.end()).map(|token| tree.kind(token)).collect();
    assert_eq!(kinds, [Value, Label, Symbol, Number, Word, String, Open, Close, Punctuation, End]);
    let trivia: Vec<_> = tree.trivia(tree.end()).map(|(kind, _)| kind).collect();
    assert_eq!(trivia, [Trivia::Space, Trivia::Comment, Trivia::LineBreak]);
}

#[test]
fn positions_count_any_line_ending_once() {
    let tree = Tree::parse("\u{feff}a\r\nb\rc\n  d");
    let position = |token| tree.position(tree.span(token).start);
    assert_eq!(
        [position(0), position(3)],
        [Position { line: 1, column: 1 }, Position { line: 4, column: 3 }]
    );
}

#[test]
fn depth_takes_no_stack_and_counts_bodies() {
    assert_eq!(Tree::parse("[".repeat(1_000_000)).deeper_than(999_999), Some(999_999));
    let tree = Tree::parse("[#a.b<[]>]");
    assert_eq!([tree.deeper_than(2), tree.deeper_than(3)], [Some(1), None]);
}

#[test]
fn files_split_at_marker_lines() {
    let parts = split(b"a // -----\n\n  // -----\r\nb\n// ---\n// ----- c\n");
    let parts: Vec<_> = parts.iter().map(|part| (part.lines_before, part.text)).collect();
    assert_eq!(
        parts,
        [(0, &b"a // -----\n\n"[..]), (2, b"  // -----\r\nb\n// ---\n"), (5, b"// ----- c\n")]
    );
}
