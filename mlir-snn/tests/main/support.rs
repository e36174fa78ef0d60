use mlir_snn::{CompileOptions, Lowering, Model};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A file of the repository.
pub fn file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// An empty folder to run `snn` in.
pub struct Scratch(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect()
    }

    /// Words are split at spaces. `@digits`, and `@edge` and the others of `tests/cases`, stand for folders.
    pub fn snn(&self, line: &str) -> Outcome {
        self.snn_with_input(line, b"")
    }

    pub fn snn_with_input(&self, line: &str, input: &[u8]) -> Outcome {
        let expand = |word: &str| {
            let word = word.replace("@digits", &file("examples/digits").to_string_lossy());
            ["edge", "exports", "released", "rules", "synthetic", "variants"].iter().fold(
                word,
                |word, folder| {
                    word.replace(
                        &format!("@{folder}"),
                        &file("tests/cases").join(folder).to_string_lossy(),
                    )
                },
            )
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_snn"));
        command.args(line.split_whitespace().map(expand)).current_dir(self.0.path());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn save(&self, name: &str, shape: &[u64], values: &[f32]) {
        use npyz::WriterBuilder;
        let file = std::io::BufWriter::new(std::fs::File::create(self.path(name)).unwrap());
        let mut writer =
            npyz::WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd().unwrap();
        writer.extend(values.iter().copied()).unwrap();
        writer.finish().unwrap();
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    /// It failed cleanly, with a message that has all these words.
    #[track_caller]
    pub fn refused(self, words: &[&str]) {
        assert!(matches!(self.code, Some(1 | 2)), "exit {:?}: {}", self.code, self.stderr);
        assert_eq!(self.stdout, "");
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in: {}", self.stderr);
        }
    }
}

pub struct Array {
    pub shape: Vec<u64>,
    pub values: Vec<f32>,
}

fn parse(reader: impl std::io::Read) -> Array {
    let array = npyz::NpyFile::new(std::io::BufReader::new(reader)).unwrap();
    let shape = array.shape().to_vec();
    let values = match array.try_data::<u8>() {
        Ok(bytes) => bytes.map(|byte| byte.unwrap().into()).collect(),
        Err(array) => array.into_vec().unwrap(),
    };
    Array { shape, values }
}

pub fn npy(path: PathBuf) -> Array {
    parse(std::fs::File::open(path).unwrap())
}

pub fn npz(path: PathBuf, name: &str) -> Array {
    parse(
        zip::ZipArchive::new(std::fs::File::open(path).unwrap())
            .unwrap()
            .by_name(&format!("{name}.npy"))
            .unwrap(),
    )
}

/// The plain lowering, and the vector one for this CPU and for one with the fewest instructions.
pub fn settings() -> Vec<CompileOptions> {
    let oldest = cfg!(target_arch = "x86_64").then(|| "x86-64".to_string());
    vec![
        CompileOptions { lowering: Lowering::Linalg, cpu: oldest.clone(), ..Default::default() },
        CompileOptions { cpu: oldest, ..Default::default() },
        CompileOptions::default(),
    ]
}

/// Compiles IR, and runs samples of this many steps.
pub fn run_ir(
    text: &str,
    options: &CompileOptions,
    steps: usize,
    inputs: &[&[f32]],
) -> mlir_snn::Result<Vec<Vec<f32>>> {
    let context = mlir_snn::context();
    let module = mlir_bridge::parse(&context, text.as_bytes(), "network")?;
    Model::from_module(&module)?.compile(options)?.run_batch(steps, inputs)
}
