//! Every way that a drop handler can lie on the deepest path, and some near misses.

#![no_std]
#![no_main]

use core::{hint::black_box, mem::ManuallyDrop, ptr};
use harness::{burn, holding};

harness::fail_on_panic!();
harness::measure!(
    called_drop,
    inlined_drop,
    tail_called_drop,
    field_of_a_field,
    enum_variant,
    through_dyn,
    merged_drop,
    shallow_drop,
    merely_named_drop,
);

struct Journal(u32);

impl Drop for Journal {
    #[inline(never)]
    fn drop(&mut self) {
        black_box(self.0);
        holding::<200, _>(burn::<400>);
    }
}

//@ entry called_drop bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn called_drop() {
    let _journal = Journal(black_box(1));
    burn::<100>();
}

struct ChipSelect;

impl Drop for ChipSelect {
    #[inline(always)]
    fn drop(&mut self) {
        burn::<520>();
    }
}

//@ entry inlined_drop bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn inlined_drop() {
    {
        let _selected = ChipSelect;
        burn::<60>();
    }
    burn::<80>();
}

#[inline(never)]
fn close(journal: &mut ManuallyDrop<Journal>) {
    // SAFETY: each caller closes its journal once.
    unsafe { ManuallyDrop::drop(journal) }
}

//@ entry tail_called_drop bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn tail_called_drop() {
    close(black_box(&mut ManuallyDrop::new(Journal(2))));
}

struct Volume {
    _journals: [Option<Journal>; 3],
}

struct Card {
    _select: ChipSelect,
    _volume: Volume,
}

//@ entry field_of_a_field bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn field_of_a_field() {
    let _journals = [None, Some(Journal(3)), None];
    black_box(&mut Card {
        _select: ChipSelect,
        _volume: Volume { _journals },
    });
}

enum Transfer {
    Idle,
    Selected { _select: ChipSelect },
    Logged { _journal: Journal },
}

//@ entry enum_variant bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn enum_variant() {
    let mut transfer = Transfer::Idle;
    *black_box(&mut transfer) = Transfer::Selected {
        _select: ChipSelect,
    };
    *black_box(&mut transfer) = Transfer::Logged {
        _journal: Journal(4),
    };
}

trait Resource {}
impl Resource for Journal {}
impl Resource for u32 {}

#[inline(never)]
fn release(resource: &mut ManuallyDrop<dyn Resource>) {
    // SAFETY: each caller releases its resource once.
    unsafe { ptr::drop_in_place(&raw mut **resource) }
}

//@ entry through_dyn bounded indirect in-drop
#[unsafe(no_mangle)]
extern "C" fn through_dyn() {
    release(black_box(&mut ManuallyDrop::new(5_u32)));
    release(black_box(&mut ManuallyDrop::new(Journal(5))));
}

struct Key(u32);

impl Drop for Key {
    #[inline(never)]
    fn drop(&mut self) {
        holding::<340, _>(|| black_box(&mut self.0));
    }
}

/// The same code as `Key::drop`, so that an optimised build gives the two one address.
#[inline(never)]
fn a_scrub(key: &mut Key) {
    holding::<340, _>(|| black_box(&mut key.0));
}

//@ entry merged_drop bounded in-drop
#[unsafe(no_mangle)]
extern "C" fn merged_drop() {
    black_box(&mut Key(6));
}

//@ entry shallow_drop bounded outside-drop
#[unsafe(no_mangle)]
extern "C" fn shallow_drop() {
    let _journal = Journal(black_box(7));
    a_scrub(black_box(&mut Key(7)));
    burn::<1200>();
}

struct Packet;

impl Packet {
    #[inline(never)]
    fn drop(&self) {
        holding::<28, _>(burn::<280>);
    }
}

//@ entry merely_named_drop bounded outside-drop
#[unsafe(no_mangle)]
extern "C" fn merely_named_drop() {
    black_box(&Packet).drop();
}
