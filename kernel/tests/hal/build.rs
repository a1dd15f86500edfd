//! Supplies `memory.x`, as an application does whose chip the kernel does not know.

fn main() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../boards/netduinoplus2");
    println!("cargo::rustc-link-search={folder}");
}
