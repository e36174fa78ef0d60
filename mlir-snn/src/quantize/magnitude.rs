//! How large one signal gets.

#[derive(Clone, Copy)]
pub struct Magnitude {
    /// One typical contribution, such as one spike through one weight. It must be well resolved.
    pub grain: f64,
    /// What it is unlikely to pass.
    pub likely: f64,
    /// What it would reach in the worst case.
    pub worst: f64,
}
