//! A calculator with a recursive parser. No analysis can bound that, so its task is guarded: an
//! input that is nested too deeply makes it panic, unwind and restart. The printer's stack is proved,
//! and it runs no check.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::format;
use alloc::string::String;
use core::iter::Peekable;
use core::str::Bytes;

use hopter::debug::get_free_heap_size;
use hopter::debug::semihosting::{dbg_println, terminate};
use hopter::sync::{Consumer, Mutex, Producer, create_channel};
use hopter::{task, time};

/// The last result. The calculator holds this lock when it overflows.
static ANSWER: Mutex<i32> = Mutex::new(0);

#[task::main]
fn main(_: cortex_m::Peripherals) {
    let (inputs, to_calculator) = create_channel();
    let (results, to_printer) = create_channel();
    task::build()
        .set_id(2)
        .set_stack_limit(2048)
        .set_entry(move || calculator(&to_calculator, &results))
        .spawn_restartable()
        .unwrap();
    task::build()
        .set_id(3)
        .set_entry(move || printer(&to_printer))
        .spawn()
        .unwrap();

    let mut levels = [0; 4];
    let cases = [("1+2*3", 0), ("a*6", 20), ("1", 500), ("a+1", 0)];
    for ((expression, brackets), level) in cases.into_iter().zip(&mut levels) {
        dbg_println!("> {} in {} brackets", expression, brackets);
        let (open, close) = ("(".repeat(brackets), ")".repeat(brackets));
        inputs.produce(format!("{open}{expression}{close}"));
        drop((open, close));
        time::sleep_ms(100).unwrap();
        *level = get_free_heap_size();
    }
    dbg_println!(
        "heap lost to the overflow: {} bytes",
        levels[0].saturating_sub(levels[3])
    );
    terminate(*ANSWER.lock() == 43);
}

fn calculator(inputs: &Consumer<String, 2>, results: &Producer<i32, 2>) {
    dbg_println!("the calculator starts");
    loop {
        let input = inputs.consume();
        let mut answer = ANSWER.lock();
        let mut parser = Parser {
            input: input.bytes().peekable(),
            answer: *answer,
        };
        *answer = parser.sum();
        results.produce(*answer);
    }
}

fn printer(results: &Consumer<i32, 2>) {
    loop {
        dbg_println!("= {}", results.consume());
    }
}

struct Parser<'a> {
    input: Peekable<Bytes<'a>>,
    /// What `a` stands for.
    answer: i32,
}

impl Parser<'_> {
    fn sum(&mut self) -> i32 {
        let mut sum = self.product();
        while self.takes(b'+') {
            sum = sum.wrapping_add(self.product());
        }
        sum
    }

    fn product(&mut self) -> i32 {
        let mut product = self.factor();
        while self.takes(b'*') {
            product = product.wrapping_mul(self.factor());
        }
        product
    }

    fn factor(&mut self) -> i32 {
        match self.input.next() {
            Some(b'a') => self.answer,
            Some(digit @ b'0'..=b'9') => (digit - b'0').into(),
            Some(b'(') => {
                let inside = self.sum();
                assert!(self.takes(b')'), "a bracket is not closed");
                inside
            }
            _ => panic!("not an expression"),
        }
    }

    fn takes(&mut self, symbol: u8) -> bool {
        self.input.next_if_eq(&symbol).is_some()
    }
}
