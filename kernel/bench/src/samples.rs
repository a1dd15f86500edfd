//! What benchmark firmware prints: lines of a name, a number of cycles, and how many operations
//! took them.

use std::collections::BTreeMap;

use hopter_tests::{Board, Image, Run};

/// An instruction takes 128 ns, which is at least two cycles of every board's timers.
const SHIFT: u8 = 7;

pub(crate) struct Samples {
    cycles: BTreeMap<String, Vec<f64>>,
    cycles_per_instruction: f64,
}

impl Samples {
    pub(crate) fn of(image: &Image, board: Board) -> Self {
        let mut cycles = BTreeMap::<_, Vec<_>>::new();
        for line in image
            .run(Run {
                shift: SHIFT,
                ..Run::with("-")
            })
            .succeeded()
            .stdout
            .lines()
        {
            let [name, total, count] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("the firmware printed `{line}`");
            };
            let number = |text: &str| text.parse::<f64>().unwrap();
            cycles
                .entry(name.to_owned())
                .or_default()
                .push(number(total) / number(count));
        }
        let megahertz = match board {
            Board::An385 | Board::An386 => 25.0,
            Board::Microbit => 16.0,
            Board::Netduino => 168.0,
        };
        Self {
            cycles,
            cycles_per_instruction: megahertz * f64::from(1 << SHIFT) / 1000.0,
        }
    }

    /// A number that is not one of cycles.
    pub(crate) fn raw(&self, name: &str) -> f64 {
        self.cycles[name][0]
    }

    pub(crate) fn instructions(&self, name: &str) -> u64 {
        self.all(name)[0]
    }

    pub(crate) fn all(&self, name: &str) -> Vec<u64> {
        self.cycles[name]
            .iter()
            .map(|cycles| (cycles / self.cycles_per_instruction).round() as u64)
            .collect()
    }
}

/// In bits, with a class for each value.
pub(crate) fn entropy(values: &[u64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    let shares = sorted
        .chunk_by(u64::eq)
        .map(|class| class.len() as f64 / values.len() as f64);
    shares.map(|share| share * share.recip().log2()).sum()
}

#[test]
fn entropy_is_the_bits_that_a_sample_needs() {
    assert_eq!(entropy(&[5, 5, 5]), 0.0);
    assert_eq!(entropy(&[1, 2, 3, 1]), 1.5);
}
