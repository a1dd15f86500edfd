//! Builds and runs the test images whose names contain the argument, and prints what they used.

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    for image in testkit::all_images() {
        if image.name().contains(&filter) {
            println!("{}", image.elf().display());
            for (name, bytes) in image.measure() {
                println!("{bytes:8}  {name}");
            }
        }
    }
}
