//! Recognises the files that people give by mistake for a network or for data, and says what to do.

use std::io::{self, Read};

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Enough to hold the name of a zip archive's first member.
const START_BYTES: u64 = 512;

/// The first bytes of a file, which tell its kind.
pub fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// Why a file that does not start as HDF5 does is no NIR file.
pub fn for_network(start: &[u8]) -> &'static str {
    if let Some(what) = bad_download(start) {
        what
    } else if start.is_empty() {
        "the file is empty"
    } else if is_pickle(start) {
        "it is a PyTorch checkpoint or another pickle, not a NIR file; load it in the framework that trained it, export the network to NIR, and save that with nir.write"
    } else if is_safetensors(start) {
        "it holds weights as safetensors, but no network; load them in the framework that trained them, export the network to NIR, and save that with nir.write"
    } else if start.starts_with(b"\x93NUMPY") || is_zip_of(start, b".npy") {
        "it holds NumPy data, not a network; the NIR file comes first, and its input after it"
    } else if start.starts_with(ZIP_MAGIC) {
        "it is a zip archive, not a NIR file; unpack it first"
    } else {
        "it is not an HDF5 file, as NIR files are; a file of IR needs a name that ends in .mlir or .mlirbc"
    }
}

/// Why a file holds no data that can be read, if its kind shows that.
pub fn for_data(start: &[u8]) -> Option<&'static str> {
    let tensors = "it was saved by PyTorch, pickle or safetensors; save the array with numpy.save";
    bad_download(start).or((is_pickle(start) || is_safetensors(start)).then_some(tensors))
}

fn bad_download(start: &[u8]) -> Option<&'static str> {
    let text = start.trim_ascii_start().to_ascii_lowercase();
    if text.starts_with(b"version https://git-lfs") {
        Some("it is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`")
    } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
        Some("it is a web page, not the file itself; download the raw file")
    } else if start.starts_with(b"\x1f\x8b") {
        Some("it is compressed with gzip; unpack it first")
    } else {
        None
    }
}

/// `torch.save` writes a zip archive that starts with a pickle; before 1.6 it wrote a bare one.
fn is_pickle(start: &[u8]) -> bool {
    matches!(start, [0x80, 2..=5, ..]) || is_zip_of(start, b"data.pkl")
}

/// The length of a JSON header as 8 bytes, and then that header.
fn is_safetensors(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..])
}

/// Whether it is a zip archive, and the name of its first member ends in `suffix`.
fn is_zip_of(start: &[u8], suffix: &[u8]) -> bool {
    // A member's header has the length of its name at byte 26, and the name at byte 30.
    let Some(&[low, high, _, _, ref rest @ ..]) = start.get(26..) else { return false };
    let name = rest.get(..u16::from_le_bytes([low, high]).into());
    start.starts_with(ZIP_MAGIC) && name.is_some_and(|name| name.ends_with(suffix))
}
