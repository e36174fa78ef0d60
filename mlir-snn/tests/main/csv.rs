//! CSV as people save it.

use crate::support::{Outcome, Scratch};

fn read(bytes: &[u8]) -> Outcome {
    Scratch::new().snn_with_input("run @edge/identity.nir -", bytes)
}

#[test]
fn ordinary_forms_read_like_the_clean_file() {
    let clean = "1,0,0.5,0\n0,1,0,-2\n0,0,1,1\n";
    let forms = [
        clean.into(),
        clean.trim().into(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n"),
        clean.replace('\n', ",\n,,,,\n"),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', "  "),
        clean.replace(',', ", "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t").replace('.', ","),
        clean.replace("0.5", "\"0,5\""),
        clean.replace('1', "1.0"),
        clean.replace('1', "1.000000e+00"),
        clean.replace('1', "TRUE"),
        clean.replace('1', "\"1\""),
        format!("\u{feff}{clean}"),
        format!("a,b,c,d\n{clean}"),
        format!("Recording 7; taken 2024-01-02\n\nch 0,ch 1,ch 2,ch 3\n{clean}"),
        format!("sep=,\n# made by savetxt\n{clean}"),
        format!("0,1,2,3\n{clean}"),
        ",0,1,2,3\n0,1,0,0.5,0\n1,0,1,0,-2\n2,0,0,1,1\n".into(),
        "time (s),a,b,c,d\n0.1,1,0,0.5,0\n0.2,0,1,0,-2\n0.3,0,0,1,1\n".into(),
        ",,,,\n,1,0,0.5,0\n,0,1,0,-2\n,0,0,1,1\n".into(),
    ];
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"\xb5a,b,c,d\n", clean.as_bytes()].concat();
    for form in forms.into_iter().map(String::into_bytes).chain([utf16, latin1]) {
        let outcome = read(&form);
        assert_eq!(
            outcome.stdout,
            clean,
            "{:?}: {}",
            String::from_utf8_lossy(&form),
            outcome.stderr
        );
    }
}

#[test]
fn broken_and_ambiguous_forms_name_the_cause() {
    let forms = [
        ("", "no rows of numbers"),
        ("a,b,c,d\n", "no rows of numbers"),
        ("1,0,0\n", "its rows have 3 values, but 'in' has 4"),
        ("1,0,0,1\r\n\r\n1,0,0\r\n", "line 3 has 3 values, but line 1 has 4"),
        ("1,0,x,1\n1,0,0,1\n", "line 1, column 3: 'x' is not a number"),
        ("x,0,0,1\n1,0,0,1\n", "line 1, column 1: 'x' is not a number"),
        ("1,0,0,1\n1,,0,1\n", "line 2, column 2 is empty"),
        (",0,0,1\n1,0,0,1\n", "line 1, column 1 is empty"),
        ("1,0,0,1\n1,NaN,0,1\n", "line 2, column 2: 'NaN' is not a finite number"),
        ("1,0,0,1e99\n", "'1e99' is not a finite number"),
        ("1,0,0,1\nsum,0,0,1\n", "line 2, column 1"),
        ("1\t0\t1,234\t1\n", "may mark decimals or thousands"),
        ("1;0,5;1.234;1\n", "one decimal mark"),
        ("0,1,2,3\n4,5,6,9\n", "may be a header or data"),
        ("n0,n2,n1,n3\n1,0,0,1\n", "'n2' before 'n1'"),
    ];
    for (form, cause) in forms {
        read(form.as_bytes()).refused(&["standard input", cause]);
    }
}
