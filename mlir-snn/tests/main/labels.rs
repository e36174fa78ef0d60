//! `--labels`: what is scored, and what the score admits.

use crate::support::{Scratch, npy};

#[test]
fn ties_and_silent_samples_are_counted() {
    let scratch = Scratch::new();
    let silent = [[0.0; 4], [0.0; 4]];
    let tied = [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let cancelling = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, -1.0]];
    let clear = [[1.0, 1.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]];
    scratch.save("in.npy", &[4, 2, 4], [silent, tied, cancelling, clear].concat().as_flattened());
    // A selection of samples keeps the index that pandas gave it.
    scratch.write("labels.csv", ",label\n0,0\n4,2\n5,0\n9,3\n");
    let summary =
        scratch.snn("run @edge/identity.nir in.npy --labels labels.csv").succeeded().stderr;
    assert!(summary.ends_with("accuracy: 75.00% (3 of 4), 3 tied, 1 silent\n"), "{summary}");
}

#[test]
fn the_output_is_scored_whatever_is_recorded() {
    let scratch = Scratch::new();
    let digits = "@digits/digits.nir @digits/test.npz --from snntorch --labels @digits/labels.npy";
    for (record, width) in [("1", 128), ("3:voltage", 10), ("output", 10)] {
        let line = format!("run {digits} --record {record} -o out.npy");
        let summary = scratch.snn(&line).succeeded().stderr;
        assert!(summary.contains("accuracy: 98.33% (354 of 360)"), "{summary}");
        assert_eq!(npy(scratch.path("out.npy")).shape, [360, 25, width]);
    }
    let line =
        format!("run {digits} --record 1 -q --calibrate @digits/test.npz --compare -o out.npy");
    let report = scratch.snn(&line).succeeded().stderr;
    assert!(report.contains("accuracy in float: 98.33%"), "{report}");
}

#[test]
fn of_several_outputs_the_recorded_one_is_scored() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "1,0,0,0");
    scratch.write("b.csv", "0,0,3,0");
    scratch.write("label.csv", "2");
    let line = "run @edge/ports.nir left=a.csv right=b.csv --labels label.csv --record left";
    scratch.snn(line).refused(&["--labels needs one output", "'sum'"]);
    let summary = scratch.snn(&format!("{line} --record sum")).succeeded().stderr;
    assert!(summary.contains("(1 of 1)"), "{summary}");
}

#[test]
fn labels_that_fit_the_other_order_of_axes_say_so() {
    let scratch = Scratch::new();
    let line = "run @edge/identity.nir @edge/frames_i1.npy --labels labels.csv";
    scratch.write("labels.csv", "1\n0\n3\n");
    scratch.snn(line).refused(&["each of 2 samples", "which --time-major says"]);
    scratch.write("labels.csv", "1\n0\n");
    scratch.snn(&format!("{line} --time-major")).refused(&["would fit without --time-major"]);
}
