//! Upstream dialects, generated from the ODS files of the LLVM that this crate links.
//!
//! `arith::addf(x, y)` makes a builder for `arith.addf`, and `arith::AddFOp` is its view.

macro_rules! dialects {
    ($($name:ident $handle:ident,)*) => {$(
        #[doc = concat!("The `", stringify!($name), "` dialect.")]
        // The ODS files decide the names, the prose and the number of arguments.
        #[allow(clippy::too_many_arguments, clippy::should_implement_trait, clippy::wrong_self_convention)]
        #[allow(rustdoc::broken_intra_doc_links, rustdoc::invalid_html_tags)]
        pub mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));

            /// The handle that registers or loads the dialect.
            pub fn handle() -> ods::DialectHandle {
                unsafe extern "C" {
                    fn $handle() -> mlir_sys::MlirDialectHandle;
                }
                // SAFETY: upstream defines this function, and it returns a static handle.
                unsafe { ods::DialectHandle::from_raw($handle()) }
            }
        }
    )*};
}

dialects! {
    arith mlirGetDialectHandle__arith__,
    func mlirGetDialectHandle__func__,
    linalg mlirGetDialectHandle__linalg__,
    math mlirGetDialectHandle__math__,
    memref mlirGetDialectHandle__memref__,
    scf mlirGetDialectHandle__scf__,
    vector mlirGetDialectHandle__vector__,
    x86vector mlirGetDialectHandle__x86vector__,
}
