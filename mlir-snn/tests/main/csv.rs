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
        "a,b,c,d,Time [ms]\n1,0,0.5,0,0\n0,1,0,-2,33\n0,0,1,1,67\n".into(),
        ",step,a,b,c,d\n0,100,1,0,0.5,0\n1,101,0,1,0,-2\n2,102,0,0,1,1\n".into(),
        "t,a,b,c,d\ns,V,V,V,V\n0.5,1,0,0.5,0\n1,0,1,0,-2\n1.5,0,0,1,1\n".into(),
        "# time,a,b,c,d\n0.5,1,0,0.5,0\n1,0,1,0,-2\n1.5,0,0,1,1\n".into(),
        "timestamp,a,b,c,d\n1700000000.1,1,0,0.5,0\n1700000000.2,0,1,0,-2\n1700000000.3,0,0,1,1"
            .into(),
        format!("Time series of one step each\n{}", clean.replace(',', " ")),
        format!("t0,t1,t2,t3\n{clean}"),
        format!("time_to_peak,s,t,Na\n{clean}"),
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
        (
            "step,a,b,c,d\n0,1,0,0,1\n5,1,0,0,1\n9,1,0,0,1",
            "line 3: the column 'step' goes from 0 to 5",
        ),
        ("a,b,c,d,frame\n1,0,0,1,0\n1,0,0,1,2\n1,0,0,1,4", "the column 'frame' goes from 0 to 2"),
        (
            ",0,1,2,3\n0,1,0,0,1\n1,1,0,0,1\n3,1,0,0,1",
            "line 4: the unnamed column goes from 1 to 3",
        ),
        ("time,a,b,c,d\n0,1,0,0,1\n5,1,0,0,1\n9,1,0,0,1", "evenly spaced"),
        ("time,a,b,c,d\n0.2,1,0,0,1\n0.1,1,0,0,1", "sort them"),
        ("sample,step,a,b\n0,0,0,1\n0,1,0,1\n1,0,0,1", "goes from 1 to 0"),
        ("time,a,b,c\n0.1,0,0,1\n0.2,0,0,1", "beside the column 'time', its rows have 3 values"),
        ("a,b,c,Step\n0,0,1,0", "beside the column 'Step', its rows have 3 values"),
        ("time,a,b,c,d\n0.1,0,0,1,\n0.2,0,0,1,", "beside the column 'time'"),
        ("t,a,b,c\n0.1,0,0,1\n0.2,0,0,1", "beside the column 't'"),
        ("# time,a,b,c\n0.1,0,0,1\n0.2,0,0,1", "beside the column 'time'"),
        (",0,1,2\n0,0,0,1\n1,0,0,1", "beside the unnamed column"),
        (",time,a,b,c\n0,0.1,0,0,1\n1,0.2,0,0,1", "and the column 'time', its rows have 3"),
        (&(0..8).map(|row| format!("{row},0,0,1\n")).collect::<String>(), "counts the rows"),
        ("NA,NA,NA,NA\n1,0,0,1\n", "line 1, column 1: 'NA' is not a number"),
        ("a,b,c,d\nnull,null,null,1\n1,0,0,1\n", "line 2, column 1: 'null'"),
        ("#N/A,#DIV/0!,#N/A,#N/A\n1,0,0,1\n", "line 1, column 1: '#N/A'"),
        ("NA,1,2,3\n1,0,0,1\n", "line 1, column 1: 'NA'"),
        ("NA 0 0 1\n1 0 0 1\n", "line 1, column 1: 'NA'"),
    ];
    for (form, cause) in forms {
        read(form.as_bytes()).refused(&["standard input", cause]);
    }
}

#[test]
fn a_narrow_table_has_a_pandas_header_only_if_its_numbers_are_written_as_pandas_does() {
    let read = |width: usize, table: &str| {
        let scratch = Scratch::new();
        let copy =
            "func.func @snn_forward_step(%x: !t, %y: !t) { memref.copy %x, %y : !t to !t  return }";
        scratch.write("copy.mlir", format!("!t = memref<{width}xf32>\n{copy}"));
        scratch.snn_with_input("run copy.mlir -", table.as_bytes())
    };
    let forms = [
        (2, "0,1\n0.5,0.25\n0.75,1.5\n", "0.5,0.25\n0.75,1.5\n"),
        (2, "0,1\n1.0,0.0\n", "1,0\n"),
        (2, "0,1\nTrue,False\n", "1,0\n"),
        (2, "0,1\n3,1.0\n", "3,1\n"),
        (2, "step,0,1\n0,1,1\n1,0,1\n", "1,1\n0,1\n"),
        (1, "0\n0.5\n2.0\n", "0.5\n2\n"),
        (2, "0,1\n1,0\n", "0,1\n1,0\n"),
        (2, "0,1\n0.5,0\n1,0.25\n", "0,1\n0.5,0\n1,0.25\n"),
        (2, "0.0,1.0\n0.5,0.25\n", "0,1\n0.5,0.25\n"),
        (1, "0\n0.5\n1\n", "0\n0.5\n1\n"),
    ];
    for (width, table, expected) in forms {
        assert_eq!(read(width, table).succeeded().stdout, expected, "{table:?}");
    }
    read(1, "0\n0.5\n0.25\n").refused(&["line 1", "may be a header or data"]);
    read(2, "0,1\n3,0.25\n").refused(&["line 1", "may be a header or data"]);
}
