//! Cargo demands a target. See Cargo.toml.
