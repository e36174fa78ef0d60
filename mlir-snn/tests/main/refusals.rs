//! Bad input gets one clear message, and nothing is written or lost.

use crate::support::{Scratch, file};

#[test]
fn bad_requests_name_the_file_and_the_cause() {
    let scratch = Scratch::new();
    let model = std::fs::read(file("examples/digits/digits.nir")).unwrap();
    let frames = std::fs::read(file("tests/cases/edge/frames_f8.npy")).unwrap();
    scratch.write("cut.nir", &model[..model.len() / 2]);
    scratch.write("cut.npy", &frames[..frames.len() - 1]);
    scratch.write("text.nir", "not a network");
    scratch.write("row.csv", "1,0,0,1");
    scratch.write("labels.csv", "label\n0\n4\n");
    scratch.write("bad.mlir", "func.func @f(%x: memref<2xi32>, %y: memref<3xi32>) {\n  snn.convert ins(%x) out(%y) : memref<2xi32> -> memref<3xi32>\n  return\n}");
    let before = scratch.names().len();
    let requests: &[(&str, &[&str])] = &[
        ("absent.nir row.csv", &["absent.nir", "No such file"]),
        ("cut.nir row.csv --from snntorch", &["cut.nir", "cut short"]),
        ("text.nir row.csv", &["text.nir", "not an HDF5 file"]),
        ("@edge/frames_events.h5 row.csv", &["frames_events.h5", "no NIR graph"]),
        ("bad.mlir row.csv", &["bad.mlir:2:3", "'snn.convert' op needs operands of one shape"]),
        ("bad.mlir row.csv --from nir", &["bad.mlir", "cannot take --from nir"]),
        ("@digits/digits.nir @digits/test.npz --dt 1e-4", &["digits.nir", "add --from snntorch"]),
        ("@digits/digits.nir @digits/test.npz --from nir --dt -1", &["--dt must be above 0"]),
        (
            "@digits/digits.nir @edge/frames_i1.npy --from snntorch",
            &["frames_i1.npy", "[2, 3, 4]", "64"],
        ),
        (
            "@digits/digits.nir @digits/test.npz --from snntorch --record 7",
            &["digits.nir", "no node '7'", "'input', '0'"],
        ),
        (
            "@digits/digits.nir @digits/test.npz --from snntorch --record 1:current",
            &["node '1' has no current"],
        ),
        (
            "@exports/norse_lifcell.nir row.csv --from sinabs",
            &["node '1'", "sinabs exports no such neurons"],
        ),
        ("@edge/huge_weights.nir row.csv", &["node 'it'", "the limit"]),
        ("@edge/huge_input.nir row.csv", &["node 'in'", "the limit"]),
        ("@edge/huge_delay.nir row.csv --dt 1", &["node 'it'", "the limit"]),
        (
            "@edge/fractional_delay.nir row.csv --dt 1",
            &["node 'it'", "not a whole number of steps"],
        ),
        ("@edge/fractional_delay.nir row.csv", &["--dt"]),
        ("@edge/endless_nesting.nir row.csv", &["nested more than 32 deep"]),
        ("@edge/identity.nir absent.npy", &["absent.npy", "No such file"]),
        ("@edge/identity.nir cut.npy", &["cut.npy", "cut short"]),
        ("@edge/identity.nir @edge/nan.npy", &["nan.npy", "sample 1, step 1, element 2 is NaN"]),
        ("@edge/identity.nir @edge/complex.npy", &["complex.npy", "not real numbers"]),
        ("@edge/identity.nir @edge/ports.npz", &["ports.npz", "FILE:NAME"]),
        ("@edge/identity.nir @edge/frames_events.h5", &["frames_events.h5", "--input-dt"]),
        (
            "@edge/identity.nir @edge/frames_i1.npy --labels labels.csv",
            &["labels.csv", "sample 1", "0 to 3"],
        ),
        ("@edge/identity.nir row.csv --labels labels.csv", &["labels.csv", "each of 1 samples"]),
        ("@edge/identity.nir row.csv --cpu abacus", &["no CPU 'abacus'"]),
        ("@edge/ports.nir row.csv", &["NAME=FILE", "'left', 'right'"]),
        ("@edge/ports.nir left=row.csv up=row.csv", &["no input 'up'"]),
        (
            "@edge/ports.nir left=row.csv right=@edge/frames_i1.npy",
            &["frames_i1.npy", "row.csv holds 1 sample"],
        ),
        ("@edge/ports.nir @edge/ports.npz", &["out.npy", "use .npz or .csv"]),
    ];
    for (arguments, words) in requests {
        scratch.snn(&format!("run {arguments} -o out.npy --plot out.svg")).refused(words);
        assert_eq!(scratch.names().len(), before, "{arguments}");
    }
}

#[test]
fn existing_files_survive() {
    let scratch = Scratch::new();
    scratch.write("row.csv", "1.0,0,0,1");
    scratch.snn("run @edge/identity.nir row.csv -o ./row.csv").refused(&["also an input"]);
    scratch.snn("run @edge/identity.nir in=row.csv -o row.csv").refused(&["also an input"]);
    scratch.snn("run @edge/identity.nir @edge/nan.npy -o row.csv").refused(&["NaN"]);
    scratch.snn("run @edge/identity.nir row.csv -o absent/out.csv").refused(&["absent/out.csv"]);
    assert_eq!(scratch.read("row.csv"), "1.0,0,0,1");
}

#[test]
fn no_file_that_a_command_reads_is_replaced() {
    let scratch = Scratch::new();
    for name in ["cal.npy", "lr=0.1:cal.npy"] {
        scratch.save(name, &[1, 4], &[1.0, 0.0, 0.5, 1.0]);
        let before = std::fs::read(scratch.path(name)).unwrap();
        for line in [
            format!("export @edge/identity.nir -q --calibrate {name} -o {name}"),
            format!("export @edge/identity.nir -q --calibrate in={name} -o ./{name}"),
            format!("run @edge/identity.nir in={name}:input -o {name}"),
            format!(
                "bench @edge/identity.nir @edge/frames_i1.npy -q --calibrate {name} --plot {name}"
            ),
        ] {
            scratch.snn(&line).refused(&["also an input"]);
        }
        assert_eq!(std::fs::read(scratch.path(name)).unwrap(), before);
    }
    scratch.save("identity.o", &[1, 4], &[1.0; 4]);
    scratch
        .snn("compile @edge/identity.nir -q --calibrate identity.o -o .")
        .refused(&["also an input"]);
    scratch
        .snn("run @edge/identity.nir cal.npy -o out.csv --plot ./out.csv")
        .refused(&["same file"]);
}

#[test]
fn time_major_is_refused_where_it_would_do_nothing() {
    for input in ["frames_gridded.h5", "frames_events.h5 --input-dt 0.1"] {
        let line = format!("run @edge/identity.nir @edge/{input} --time-major");
        Scratch::new().snn(&line).refused(&["--time-major does not apply to NIRData"]);
    }
}

#[test]
fn a_file_of_another_kind_is_named_for_what_it_is() {
    let archive_of = |member: &str| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive.start_file(member, zip::write::SimpleFileOptions::default()).unwrap();
        archive.finish().unwrap().into_inner()
    };
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    let files: [(&[u8], &str, &str); 8] = [
        (pointer, "git lfs pull", "git lfs pull"),
        (b"\n\n<!DOCTYPE html>\n<html>", "web page", "web page"),
        (b"\x1f\x8b\x08\x00", "gzip", "gzip"),
        (&archive_of("model/data.pkl"), "PyTorch checkpoint", "numpy.save"),
        (b"\x80\x02\x8a\x0a", "PyTorch checkpoint", "numpy.save"),
        (b"\x40\0\0\0\0\0\0\0{\"fc.weight\"", "safetensors", "numpy.save"),
        (&archive_of("input.npy"), "NumPy data, not a network", "damaged"),
        (&archive_of("model.nir"), "unpack it", "no .npy arrays"),
    ];
    let scratch = Scratch::new();
    for (bytes, as_network, as_data) in files {
        scratch.write("given", bytes);
        scratch.snn("check given").refused(&["given", as_network]);
        scratch.snn("run @edge/identity.nir given").refused(&["given", as_data]);
    }
}
