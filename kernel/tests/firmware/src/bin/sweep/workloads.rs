//! Ordinary code of many kinds. Each runs below some recursion, with values alive at every level.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt::{self, Write};
use core::hint::black_box;

use hopter::sync::Mutex;

use crate::ledger::{Value, begin_drop, end_drop, expect};

pub(crate) static LOCK: Mutex<u32> = Mutex::new(0);

pub(crate) const WORKLOADS: &[(&str, fn())] = &[
    ("recursion", || below(30, || expect(triangle(20) == 210))),
    ("trait_objects", trait_objects),
    ("formatting", formatting),
    ("nested_drops", || below(3, nested_drops)),
    ("tail_called_drops", || below(3, tail_called_drop)),
    ("merged_drops", || below(3, merged_drops)),
    ("collections", || below(3, collections)),
    ("mutex", mutex),
    ("large_frame", || below(3, large_frame)),
    ("large_drop", || below(3, || drop(black_box(Large)))),
    ("arguments", arguments),
];

#[inline(never)]
fn below(levels: u32, workload: fn()) {
    let _value = Value::new();
    match black_box(levels) {
        0 => black_box(workload)(),
        _ => below(levels - 1, workload),
    }
}

#[inline(never)]
pub(crate) fn triangle(number: u32) -> u32 {
    let frame = black_box([number; 8]);
    match number {
        0 => 0,
        _ => black_box(triangle(number - 1)) + frame[7],
    }
}

trait Shape {
    fn area(&self) -> u32;
}

struct Square(u32, #[allow(dead_code)] Value);
struct Group(Vec<Box<dyn Shape>>);

impl Shape for Square {
    fn area(&self) -> u32 {
        let _value = Value::new();
        self.0 * triangle(1) * self.0
    }
}

impl Shape for Group {
    fn area(&self) -> u32 {
        let _value = Value::new();
        self.0.iter().map(|shape| shape.area()).sum()
    }
}

fn trait_objects() {
    let square = |side| -> Box<dyn Shape> { Box::new(Square(side, Value::new())) };
    let mut shape = square(1);
    for _ in 0..black_box(8) {
        shape = Box::new(Group(alloc::vec![square(2), shape]));
    }
    expect(black_box(&*shape).area() == 33);
}

struct Nest(u32);

impl fmt::Display for Nest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let _value = Value::new();
        match self.0 {
            0 => write!(
                formatter,
                "{:.2} {:?}",
                black_box(1.5_f32),
                Some((1, "two"))
            ),
            depth => write!(formatter, "<{}>", Nest(depth - 1)),
        }
    }
}

fn formatting() {
    let mut text = String::new();
    expect(write!(text, "{}", Nest(black_box(4))).is_ok());
    expect(text == "<<<<1.50 Some((1, \"two\"))>>>>");
}

/// Its drop goes deep, and must finish.
struct Deep(#[allow(dead_code)] Value, Option<Box<Deep>>);

impl Drop for Deep {
    fn drop(&mut self) {
        begin_drop();
        expect(triangle(black_box(6)) == 21);
        drop(self.1.take());
        below(2, || ());
        end_drop();
    }
}

fn nested_drops() {
    let chain = (0..black_box(4)).fold(None, |inner, _| Some(Box::new(Deep(Value::new(), inner))));
    black_box(&chain);
}

/// Neither the function that drops it nor its drop leaves a frame.
struct Tail;

impl Drop for Tail {
    #[inline(always)]
    fn drop(&mut self) {
        begin_drop();
        finish_drop(12);
    }
}

#[inline(never)]
fn finish_drop(depth: u32) {
    expect(triangle(black_box(depth)) > 0);
    end_drop();
}

#[inline(never)]
fn tail_called_drop() {
    expect(triangle(black_box(2)) == 3);
    let _tail = Tail;
}

/// The compiler makes one call of the drop's and of the other, which is never taken.
#[inline(never)]
fn drop_or_call(drops: bool) {
    let _value = Value::new();
    if drops {
        drop(Tail);
    } else {
        black_box(1);
        finish_drop(12);
    }
}

fn merged_drops() {
    drop_or_call(black_box(true));
}

struct Key(u32);

impl Ord for Key {
    #[inline(never)]
    fn cmp(&self, other: &Self) -> Ordering {
        // The later a key comes, the deeper it goes, so the overflow falls all over the tree's code.
        black_box(triangle(self.0.min(other.0) / 2));
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Key {}

fn collections() {
    let mut map = BTreeMap::new();
    for key in 0..black_box(26) {
        map.insert(Key(key), Box::new(Value::new()));
    }
    let upper = map.split_off(&Key(20));
    map.retain(|key, _| key.0 % 3 == 0);
    expect(map.remove(&Key(9)).is_some() && map.len() == 6 && upper.len() == 6);
}

fn mutex() {
    let mut held = LOCK.lock();
    below(12, || expect(triangle(8) == 36));
    *held += 1;
}

#[inline(never)]
fn large_frame() {
    let _value = Value::new();
    let mut frame = [7_u8; 4200];
    expect(black_box(&mut frame)[4199] == 7 && triangle(2) == 3);
}

struct Large;

impl Drop for Large {
    fn drop(&mut self) {
        begin_drop();
        large_frame();
        end_drop();
    }
}

/// More arguments than there are registers of either kind, and a result in each kind.
macro_rules! passing {
    ($name:ident -> $type:ty, $result:expr) => {
        #[inline(never)]
        #[allow(clippy::too_many_arguments)]
        fn $name(
            depth: u32,
            a: u8,
            b: u64,
            c: u32,
            d: i16,
            e: u64,
            f: u128,
            g: f64,
            h: f64,
            i: f64,
            j: f64,
            k: f64,
            l: f64,
            m: f64,
            n: f32,
            o: f64,
            p: f32,
        ) -> $type {
            let _value = Value::new();
            let integers = u128::from(a) + u128::from(b + e) + u128::from(c) + d as u128 + f;
            let floats = g + h + i + j + k + l + m + f64::from(n + p) + o;
            expect(integers == (3 << 100) + (1 << 40) + 11 && floats == 55.0);
            match black_box(depth) {
                0 => black_box($result),
                _ => black_box($name(
                    depth - 1,
                    a,
                    e,
                    c,
                    d,
                    b,
                    f,
                    o,
                    g,
                    h,
                    i,
                    j,
                    k,
                    l,
                    p,
                    m,
                    n,
                )),
            }
        }
    };
}

passing!(wide -> u64, 0x1234_5678_9ABC_DEF0);
passing!(widest -> u128, 0x0123_4567_89AB_CDEF_0FED_CBA9_8765_4321);
passing!(floats -> (f64, f32), (2.5, -7.25));
passing!(in_memory -> [u32; 9], [9, 8, 7, 6, 5, 4, 3, 2, 1]);

fn arguments() {
    macro_rules! call {
        ($name:ident, $depth:expr) => {{
            let (a, b, c, d, e, f) = black_box((1, 1 << 40, 2, 3, 5, 3 << 100));
            let (g, h, i, j, k, l, m) = black_box((1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0));
            let (n, o, p) = black_box((8.0, 9.0, 10.0));
            $name($depth, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
        }};
    }
    expect(call!(wide, 4) == 0x1234_5678_9ABC_DEF0);
    expect(call!(widest, 6) == 0x0123_4567_89AB_CDEF_0FED_CBA9_8765_4321);
    expect(call!(floats, 8) == (2.5, -7.25));
    expect(call!(in_memory, 10) == [9, 8, 7, 6, 5, 4, 3, 2, 1]);
}
