//! The files that the tests run on.

use std::fs;
use std::path::{Path, PathBuf};

pub struct File {
    pub name: String,
    pub text: Vec<u8>,
}

/// The project's own files, and any under `$MLIR_CORPUS`.
pub fn all() -> Vec<File> {
    let corpus = std::env::var_os("MLIR_CORPUS").map(|folder| under(folder.as_ref()));
    assert!(
        corpus.as_ref().is_none_or(|files| !files.is_empty()),
        "$MLIR_CORPUS has no .mlir files"
    );
    own().into_iter().chain(corpus.into_iter().flatten()).collect()
}

/// The project's own files, each also as Windows saves it.
pub fn own() -> Vec<File> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = under(&root.join("tests/files"));
    files.extend(under(&root.join("examples")));
    let from_windows: Vec<_> = files.iter().map(from_windows).collect();
    files.extend(from_windows);
    assert!(!files.is_empty(), "the project has no .mlir files to test on");
    files
}

fn under(folder: &Path) -> Vec<File> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => under(&path),
        Some(extension) if extension == "mlir" => {
            vec![File { name: path.display().to_string(), text: fs::read(path).unwrap() }]
        }
        _ => Vec::new(),
    };
    paths.into_iter().flat_map(read).collect()
}

/// With a byte order mark, a Latin-1 comment, CRLF and no final line break.
fn from_windows(file: &File) -> File {
    let lines: Vec<_> = file.text.trim_ascii_end().split(|&byte| byte == b'\n').collect();
    let text = [&b"\xef\xbb\xbf// caf\xe9\r\n"[..], &lines.join(&b"\r\n"[..])].concat();
    File { name: format!("{} from Windows", file.name), text }
}
