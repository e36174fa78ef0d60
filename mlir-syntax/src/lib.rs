//! Edits MLIR files and keeps their comments, names and layout.
