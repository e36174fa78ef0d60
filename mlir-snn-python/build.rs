//! Links in the two compression libraries that LLVM calls, so that the wheel needs neither.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        for library in ["z", "zstd"] {
            println!("cargo::rustc-link-lib=static:+whole-archive,-bundle={library}");
        }
    } else {
        // Python's own symbols are found when the module is loaded.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup");
    }
}
