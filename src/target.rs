//! The machine that code is compiled for.

use crate::{Error, shim};
use melior::StringRef;
use std::collections::BTreeSet;
use std::ptr::NonNull;

/// An architecture, a CPU and its features.
pub struct Target {
    raw: NonNull<shim::MlirBridgeTarget>,
    features: BTreeSet<String>,
    is_hosted: bool,
}

impl Target {
    /// This machine.
    pub fn host() -> Result<Self, Error> {
        Self::new(None, None)
    }

    /// A target triple, as LLVM or Rust names it, and a CPU. Without a triple it is the host's
    /// architecture; without a CPU too, the host's CPU.
    pub fn new(triple: Option<&str>, cpu: Option<&str>) -> Result<Self, Error> {
        let cpu = cpu.filter(|&cpu| cpu != "native" || triple.is_some());
        let (llvm_triple, features) = split_extensions(triple.unwrap_or_default());
        let parts = [&*llvm_triple, cpu.unwrap_or(default_cpu(&llvm_triple)), &features];
        let [raw_triple, raw_cpu, raw_features] = parts.map(|part| StringRef::new(part).to_raw());
        // SAFETY: the shim copies the strings.
        let raw = NonNull::new(unsafe {
            shim::mlirBridgeTargetCreate(raw_triple, raw_cpu, raw_features)
        });
        let raw = raw.ok_or_else(|| {
            let triple = triple.unwrap_or(std::env::consts::ARCH);
            Error::Codegen(match cpu {
                Some(cpu) => format!("LLVM knows no CPU '{cpu}' for {triple}"),
                None => format!("LLVM knows no target '{triple}'"),
            })
        })?;
        // SAFETY: the target was just made.
        let ((), features) = shim::collect(|callback, data| unsafe {
            shim::mlirBridgeTargetFeatures(raw.as_ptr(), callback, data);
        });
        let features = features.iter().map(|name| String::from_utf8_lossy(name).into()).collect();
        let mut parts = llvm_triple.split('-').skip(1);
        let is_bare = parts.clone().any(|part| part == "none")
            || parts.all(|part| ["unknown", "elf", "eabi", "eabihf"].contains(&part));
        let target = Self { raw, features, is_hosted: triple.is_none() || !is_bare };

        // LLVM would end the process over this.
        let architecture = triple.unwrap_or(std::env::consts::ARCH);
        let must_match = architecture.starts_with("riscv") || architecture.starts_with("x86_64");
        match cpu.filter(|_| must_match && !target.has(&format!("{}bit", target.pointer_bits()))) {
            Some(cpu) => Err(Error::Codegen(format!(
                "'{cpu}' is not a {}-bit CPU, as {architecture} needs",
                target.pointer_bits()
            ))),
            None => Ok(target),
        }
    }

    /// How hard the code generator works, from 0 to 3. It is 2 by default.
    pub fn with_level(self, level: u8) -> Self {
        // SAFETY: the target is valid, and this is its only owner.
        unsafe { shim::mlirBridgeTargetSetLevel(self.raw.as_ptr(), level.into()) };
        self
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self) -> u32 {
        // SAFETY: the target is valid.
        unsafe { shim::mlirBridgeTargetPointerBits(self.raw.as_ptr()) }
    }

    /// Whether it stores the least significant byte first.
    pub fn is_little_endian(&self) -> bool {
        // SAFETY: the target is valid.
        unsafe { shim::mlirBridgeTargetIsLittleEndian(self.raw.as_ptr()) }
    }

    /// Whether it has an operating system.
    pub fn is_hosted(&self) -> bool {
        self.is_hosted
    }

    /// Whether it has a feature, such as `avx2` or `neon`.
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    /// An instruction set of this target that the host lacks, if there is one.
    pub(crate) fn missing_on_host(&self) -> Result<Option<&str>, Error> {
        let host = Self::host()?;
        let mut missing = self.features.iter().map(String::as_str).filter(|name| !host.has(name));
        // LLVM lists tuning hints as features too, so go by the families that code might use.
        const INSTRUCTIONS: &[&str] = &[
            "sse", "ssse", "avx", "fma", "f16c", "bmi", "xop", "tbm", "gfni", "egpr", "ndd", "sve",
            "dotprod", "i8mm",
        ];
        Ok(missing.find(|name| {
            !name.contains('-') && INSTRUCTIONS.iter().any(|family| name.starts_with(family))
        }))
    }

    pub(crate) fn to_raw(&self) -> *mut shim::MlirBridgeTarget {
        self.raw.as_ptr()
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { shim::mlirBridgeTargetDestroy(self.raw.as_ptr()) }
    }
}

/// Rust writes RISC-V's extensions into the triple, as in `riscv32imac`; LLVM takes them as features.
fn split_extensions(triple: &str) -> (String, String) {
    let (architecture, rest) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
    let Some((base, letters)) =
        architecture.split_at_checked("riscv32".len()).filter(|_| triple.starts_with("riscv"))
    else {
        return (triple.into(), String::new());
    };
    let letters = if letters.is_empty() && rest.contains("linux") { "gc" } else { letters }
        .replace('g', "imafd");
    if !letters.chars().all(|letter| "iemafdcv".contains(letter)) {
        return (triple.into(), String::new());
    }
    (
        format!("{base}{rest}"),
        letters.chars().map(|letter| format!("+{letter}")).collect::<Vec<_>>().join(","),
    )
}

/// A hard-float Cortex-M triple implies an FPU, which LLVM's generic CPU lacks.
fn default_cpu(triple: &str) -> &'static str {
    match triple.split('-').next().filter(|_| triple.ends_with("hf")) {
        Some("thumbv7em" | "armv7em") => "cortex-m4",
        Some("thumbv8m.main") => "cortex-m33",
        _ => "",
    }
}
