//! Any bytes print back exactly, whole or in parts, and matched brackets match both ways.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (tree, mut printed) = (mlir_syntax::Tree::parse(text), Vec::new());
    tree.write(&mut printed).unwrap();
    assert!(printed == text);
    for token in 0..tree.end() {
        assert!(tree.partner(token).is_none_or(|other| tree.partner(other) == Some(token)));
        assert!(tree.trivia(token).flat_map(|(_, bytes)| bytes).eq(tree.leading(token)));
        assert!(tree.next_sibling(token) > token);
    }
    assert!(mlir_syntax::split(text).iter().flat_map(|part| part.text).eq(text));
});
