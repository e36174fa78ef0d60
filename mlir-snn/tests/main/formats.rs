//! Each form of model, input and output.

use crate::support::{Scratch, file, npy, npz};

/// What every `frames_*` file holds.
const FRAMES: [f32; 24] = [
    1., 0., 0., 1., 0., 0., 0., 0., 0., 1., 1., 0., 0., 0., 1., 0., 1., 1., 1., 1., 0., 0., 0., 1.,
];

#[test]
fn every_input_format_gives_the_same_frames() {
    let scratch = Scratch::new();
    let entries = std::fs::read_dir(file("tests/cases/edge")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.starts_with("frames_")).collect();
    assert_eq!(names.len(), 13);
    for name in names {
        let bytes = std::fs::read(file("tests/cases/edge").join(&name)).unwrap();
        for (argument, piped) in [(format!("@edge/{name}"), &[][..]), ("-".into(), &bytes)] {
            scratch
                .snn_with_input(
                    &format!("run @edge/identity.nir {argument} --input-dt 0.1 -o out.npy"),
                    piped,
                )
                .succeeded();
            let found = npy(scratch.path("out.npy"));
            assert_eq!((&*found.shape, &*found.values), (&[2, 3, 4][..], &FRAMES[..]), "{name}");
        }
    }
}

#[test]
fn compressed_models() {
    for model in ["lzf", "gzip"] {
        let row = Scratch::new()
            .snn_with_input(&format!("run @edge/{model}.nir -"), b"1,0,1,1")
            .succeeded()
            .stdout;
        assert_eq!(row.trim(), ["13"; 64].join(","));
    }
}

#[test]
fn weights_that_are_read_in_bands() {
    for model in ["tall_plain", "tall_half"] {
        let row = Scratch::new()
            .snn_with_input(&format!("run @edge/{model}.nir -"), b"1,0,1,1")
            .succeeded()
            .stdout;
        assert!(
            row.trim() == itertools::join((0..5000).map(|output| output % 7 * 13), ","),
            "{model}"
        );
    }
}

#[test]
fn the_output_has_the_inputs_leading_axes() {
    let scratch = Scratch::new();
    let shapes: [(&[u64], &[u64]); 5] = [
        (&[6, 2, 2], &[6, 2, 2]),
        (&[6, 4], &[6, 2, 2]),
        (&[2, 3, 4], &[2, 3, 2, 2]),
        (&[2, 3, 2, 2], &[2, 3, 2, 2]),
        (&[2, 3, 1, 2, 2], &[2, 3, 2, 2]),
    ];
    for (given, expected) in shapes {
        scratch.save("in.npy", given, &FRAMES);
        scratch.snn("run @edge/square.nir in.npy -o out.npy").succeeded();
        assert_eq!(npy(scratch.path("out.npy")).shape, expected);
    }
}

/// The integrator's voltage is a running sum, so it shows any frame that is out of place.
#[test]
fn long_and_time_major_inputs_cross_blocks() {
    let scratch = Scratch::new();
    let ir = "func.func @snn_forward_step(%x: !t, %v: !t, %y: !t) {
        snn.li ins(%x) state(%v) out(%y) {decay_float = 1.0 : f64} : !t, !t -> !t
        return }";
    const WIDTH: usize = 500;
    scratch.write("sum.mlir", format!("!t = memref<{WIDTH}xf32>\n{ir}"));
    for (samples, steps, flag) in
        [(2, 4300, ""), (2, 4300, "--time-major"), (1500, 3, "--time-major")]
    {
        let (outer, inner) = if flag.is_empty() { (samples, steps) } else { (steps, samples) };
        let frames = itertools::iproduct!(0..outer, 0..inner)
            .map(|(a, b)| if flag.is_empty() { (a, b) } else { (b, a) });
        let fill = |value: fn((usize, usize)) -> usize| {
            frames.clone().flat_map(|frame| [value(frame) as f32; WIDTH]).collect::<Vec<_>>()
        };
        scratch.save(
            "in.npy",
            &[outer as u64, inner as u64, WIDTH as u64],
            &fill(|(sample, _)| sample + 1),
        );
        scratch.snn(&format!("run sum.mlir in.npy {flag} --threads 1 -o out.npy")).succeeded();
        assert!(
            npy(scratch.path("out.npy")).values == fill(|(sample, step)| (sample + 1) * (step + 1)),
            "{samples} {flag}"
        );
    }
}

#[test]
fn several_ports_keep_their_names() {
    let (scratch, name) = (Scratch::new(), r#"=<b>"a, b"</b> & é"#);
    scratch.write("a.csv", "1,0,0,0");
    scratch.write("b.csv", "0,0,3,0");
    let table = scratch
        .snn("run @edge/ports.nir right=b.csv left=a.csv --plot plot.svg")
        .succeeded()
        .stdout;
    let rows: Vec<_> = ::csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(table.as_bytes())
        .into_records()
        .flatten()
        .collect();
    assert_eq!((&rows[0][0], &rows[0][4]), (&*format!("'{name}[0]"), "sum[0]"));
    assert_eq!(rows[1], ["0", "0", "6", "0", "1", "0", "3", "0"][..]);
    let picture = scratch.read("plot.svg");
    assert!(
        picture.contains("=&lt;b&gt;") && picture.contains("&amp; é") && !picture.contains("<b>")
    );

    scratch.snn("export @edge/ports.nir -o ports.mlir").succeeded();
    scratch.snn("run ports.mlir @edge/ports.npz -o out.npz").succeeded();
    assert_eq!(npz(scratch.path("out.npz"), name).values, FRAMES.map(|value| 2.0 * value));
}

#[test]
fn samples_are_numbered_in_csv() {
    let table = Scratch::new().snn("run @edge/identity.nir @edge/frames_archive.npz:input --labels @edge/frames_archive.npz").succeeded();
    assert!(
        table
            .stdout
            .starts_with("sample,step,out[0],out[1],out[2],out[3]\n0,0,1,0,0,1\n0,1,0,0,0,0\n")
    );
    assert!(table.stdout.ends_with("1,2,0,0,0,1\n"));
    assert!(table.stderr.contains("accuracy: 100.00% (2 of 2)"));
}

#[test]
fn the_folder_form() {
    let scratch = Scratch::new();
    scratch.write("model.nir", std::fs::read(file("tests/cases/edge/identity.nir")).unwrap());
    scratch.snn("run .").refused(&["one input.csv or input.npy"]);
    scratch.write("input.csv", "1,2,3,4\n");
    scratch.snn("run .").succeeded();
    assert_eq!(scratch.read("build/results.csv"), "1,2,3,4\n");
}
