//! Prints the deepest path of each root of the firmware named on the command line.

use hopter_stack_analyzer::{Image, Options, analyze, shorten};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: deepest ELF")?;
    let bytes = std::fs::read(path)?;
    let analysis = analyze(&Image::parse(&bytes)?, &Options::default())?;
    for root in &analysis.roots {
        let (bytes, status) = (root.stack.total(), root.stack.status);
        println!("{}: {bytes} B, {status:?}", root.name);
        for frame in &root.path {
            println!("{:8}  {}", frame.bytes, shorten(&frame.function));
        }
    }
    Ok(())
}
