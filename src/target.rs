//! The machine that code is compiled for.

use crate::{Error, shim};
use melior::StringRef;
use std::collections::BTreeSet;
use std::ptr::NonNull;

/// An architecture, a CPU and its features.
pub struct Target {
    raw: NonNull<shim::MlirBridgeTarget>,
    features: BTreeSet<String>,
}

impl Target {
    /// This machine.
    pub fn host() -> Result<Self, Error> {
        Self::new(None, None)
    }

    /// A target triple and a CPU, named as LLVM names them. Without a triple it is the host's
    /// architecture; without a CPU too, the host's CPU.
    pub fn new(triple: Option<&str>, cpu: Option<&str>) -> Result<Self, Error> {
        let [raw_triple, raw_cpu] =
            [triple, cpu].map(|name| StringRef::new(name.unwrap_or("")).to_raw());
        // SAFETY: the shim copies the strings.
        let raw = NonNull::new(unsafe { shim::mlirBridgeTargetCreate(raw_triple, raw_cpu) });
        let raw = raw.ok_or_else(|| {
            let triple = triple.unwrap_or(std::env::consts::ARCH);
            Error::Codegen(match cpu {
                Some(cpu) => format!("LLVM knows no CPU '{cpu}' for {triple}"),
                None => format!("LLVM knows no target '{triple}'"),
            })
        })?;
        // SAFETY: the target was just made.
        let ((), features) = shim::collect_strings(|callback, data| unsafe {
            shim::mlirBridgeTargetFeatures(raw.as_ptr(), callback, data);
        });
        Ok(Self { raw, features: features.into_iter().collect() })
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
