//! Library containers and the recursion inside them, and the user's own recursion.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};
use core::hint::black_box;
use embedded_alloc::LlffHeap;
use harness::{burn, holding};

harness::fail_on_panic!();
harness::measure!(
    // SAFETY: this runs once, before any allocation.
    [unsafe {
        embedded_alloc::init!(HEAP, 5 * 1024);
    }],
    fixed_capacity,
    growing_vector,
    unstable_sort,
    stable_sort,
    ordered_map,
    boxed_jobs,
    self_recursion,
    mutual_recursion,
    recursion_through_dyn,
    recursive_drop,
);

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

fn noise() -> impl Iterator<Item = u16> {
    let next = |x: &u16| Some(x.wrapping_mul(25173).wrapping_add(13849));
    core::iter::successors(Some(black_box(1)), next)
}

//@ entry fixed_capacity bounded
#[unsafe(no_mangle)]
extern "C" fn fixed_capacity() {
    let mut deadlines = heapless::BinaryHeap::<u16, heapless::binary_heap::Min, 16>::new();
    let mut owners = heapless::index_map::FnvIndexMap::<u16, usize, 16>::new();
    for (owner, deadline) in noise().take(12).enumerate() {
        _ = deadlines.push(deadline);
        _ = owners.insert(deadline, owner);
    }
    while let Some(deadline) = deadlines.pop() {
        black_box(owners.swap_remove(&deadline));
    }
}

//@ entry growing_vector bounded
#[unsafe(no_mangle)]
extern "C" fn growing_vector() {
    black_box(noise().take(200).filter(|x| x % 3 == 0).collect::<Vec<_>>());
}

//@ entry unstable_sort finite indirect
#[unsafe(no_mangle)]
extern "C" fn unstable_sort() {
    let mut samples: Vec<_> = noise().take(600).collect();
    samples.sort_unstable();
    black_box(samples);
}

//@ entry stable_sort finite indirect
#[unsafe(no_mangle)]
extern "C" fn stable_sort() {
    let mut samples: Vec<_> = noise().take(400).collect();
    samples.sort_by_key(|sample| sample >> 4);
    black_box(samples);
}

//@ entry ordered_map finite indirect
#[unsafe(no_mangle)]
extern "C" fn ordered_map() {
    let mut map = BTreeMap::new();
    for key in noise().take(120) {
        map.insert(key, key.to_le_bytes()[0]);
    }
    let copy = black_box(map.clone());
    for key in copy.keys().step_by(2) {
        black_box(map.remove(key));
    }
}

//@ entry boxed_jobs bounded indirect
#[unsafe(no_mangle)]
extern "C" fn boxed_jobs() {
    let payload: Vec<_> = noise().take(8).collect();
    let jobs: [Box<dyn FnOnce() -> usize>; 2] = [
        Box::new(move || holding::<240, _>(|| payload.len())),
        Box::new(|| 0),
    ];
    for job in black_box(jobs) {
        black_box(job());
    }
}

fn flood(remaining: u32) {
    if remaining > 0 {
        holding::<24, _>(|| flood(remaining - 1));
    }
}

//@ entry self_recursion unbounded
#[unsafe(no_mangle)]
extern "C" fn self_recursion() {
    flood(black_box(9));
}

#[inline(never)]
fn parse_list(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        match text {
            [b']', rest @ ..] => return Some(rest),
            _ => text = parse_value(text)?,
        }
    }
}

#[inline(never)]
fn parse_value(text: &[u8]) -> Option<&[u8]> {
    match text.split_first()? {
        (b'[', rest) => holding::<16, _>(|| parse_list(rest)),
        (_, rest) => Some(rest),
    }
}

//@ entry mutual_recursion unbounded
#[unsafe(no_mangle)]
extern "C" fn mutual_recursion() {
    black_box(parse_value(black_box(b"[1[2[3]4]]")));
}

trait Widget {
    fn draw(&self);
}

struct Label;
struct Border(Box<dyn Widget>);

impl Widget for Label {
    fn draw(&self) {
        burn::<64>();
    }
}

impl Widget for Border {
    fn draw(&self) {
        holding::<20, _>(|| self.0.draw());
    }
}

//@ entry recursion_through_dyn unbounded indirect
#[unsafe(no_mangle)]
extern "C" fn recursion_through_dyn() {
    let mut widget: Box<dyn Widget> = Box::new(Label);
    for _ in 0..black_box(6) {
        widget = Box::new(Border(widget));
    }
    Box::leak(widget).draw();
}

struct Node {
    _next: Option<Box<Node>>,
}

//@ entry recursive_drop unbounded
#[unsafe(no_mangle)]
extern "C" fn recursive_drop() {
    let list = (0..black_box(20)).fold(None, |_next, _| Some(Box::new(Node { _next })));
    black_box(list);
}
