//! Pointers whose way to the call cannot be seen: through the heap, through containers that erase
//! their element type, and through generic code that the compiler merges for unlike traits.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{boxed::Box, collections::BTreeMap, collections::VecDeque, rc::Rc, vec::Vec};
use core::cell::RefCell;
use core::fmt::{self, Write};
use core::hint::black_box;
use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use embedded_alloc::LlffHeap;
use harness::burn;

harness::fail_on_panic!();
harness::measure!(
    // SAFETY: this runs once, before any allocation.
    [unsafe {
        embedded_alloc::init!(HEAP, 4 * 1024);
    }],
    first_twin,
    second_twin,
    first_queue,
    second_queue,
    first_owner,
    second_owner,
    upcast,
    shared_cell,
    map_of_objects,
    fixed_vector,
    deferred_job,
    tagged_table,
    erased_hook,
    swapped_writer,
    boxed_debug,
    nested_arguments,
);

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

/// Uses `N` bytes when it is called, and `D` when it is dropped.
struct Load<const N: usize, const D: usize>(u8);

impl<const N: usize, const D: usize> Drop for Load<N, D> {
    fn drop(&mut self) {
        burn::<D>();
    }
}

/// Traits that differ in nothing but their names, so that code over them is merged.
macro_rules! twins {
    ($($name:ident),*) => {$(
        trait $name {
            fn run(&self);
        }

        impl<const N: usize, const D: usize> $name for Load<N, D> {
            fn run(&self) {
                black_box(self.0);
                burn::<N>();
            }
        }

        impl Run for dyn $name {
            fn go(&self) {
                self.run();
            }
        }
    )*};
}

trait Run {
    fn go(&self);
}

twins!(Motor, Valve, Inbox, Outbox, Pipe, Wire, Plain);

#[inline(never)]
fn run_all<T: Run + ?Sized>(all: &[Box<T>]) {
    all.iter().for_each(|one| one.go());
}

#[inline(never)]
fn collect<T>(first: T, second: T) -> Vec<T> {
    black_box([first, second].into_iter().collect())
}

//@ entry first_twin bounded indirect
#[unsafe(no_mangle)]
extern "C" fn first_twin() {
    run_all(&collect::<Box<dyn Motor>>(
        Box::new(Load::<40, 1>(0)),
        Box::new(Load::<600, 2>(0)),
    ));
}

//@ entry second_twin bounded indirect
#[unsafe(no_mangle)]
extern "C" fn second_twin() {
    run_all(&collect::<Box<dyn Valve>>(
        Box::new(Load::<44, 3>(0)),
        Box::new(Load::<1400, 4>(0)),
    ));
}

#[inline(never)]
fn next<T: ?Sized>(queue: &mut VecDeque<Box<T>>) -> Option<Box<T>> {
    black_box(queue).pop_front()
}

/// The object comes out of a call, so only this function's own types tell its trait.
#[inline(never)]
fn drain<T: Run + ?Sized>(mut queue: VecDeque<Box<T>>) {
    while let Some(one) = next(&mut queue) {
        one.go();
    }
}

//@ entry first_queue bounded indirect
#[unsafe(no_mangle)]
extern "C" fn first_queue() {
    drain(
        collect::<Box<dyn Inbox>>(Box::new(Load::<48, 5>(0)), Box::new(Load::<700, 6>(0))).into(),
    );
}

//@ entry second_queue bounded indirect
#[unsafe(no_mangle)]
extern "C" fn second_queue() {
    drain(
        collect::<Box<dyn Outbox>>(Box::new(Load::<52, 7>(0)), Box::new(Load::<1500, 8>(0))).into(),
    );
}

//@ entry first_owner bounded indirect in-drop
#[unsafe(no_mangle)]
extern "C" fn first_owner() {
    collect::<Box<dyn Pipe>>(Box::new(Load::<1, 56>(0)), Box::new(Load::<2, 3200>(0)));
}

//@ entry second_owner bounded indirect in-drop
#[unsafe(no_mangle)]
extern "C" fn second_owner() {
    collect::<Box<dyn Wire>>(Box::new(Load::<3, 60>(0)), Box::new(Load::<4, 4000>(0)));
}

trait Base {
    fn reset(&self);
}

trait Derived: Base {}

impl<const N: usize> Base for [u8; N] {
    fn reset(&self) {
        burn::<N>();
    }
}

impl<const N: usize> Derived for [u8; N] {}

//@ entry upcast bounded indirect
#[unsafe(no_mangle)]
extern "C" fn upcast() {
    let derived: &dyn Derived = black_box(&[0; 900]);
    for base in collect::<&dyn Base>(&[0; 20], derived) {
        base.reset();
    }
}

//@ entry shared_cell bounded indirect
#[unsafe(no_mangle)]
extern "C" fn shared_cell() {
    let cell = || Rc::new(RefCell::new(Load::<620, 9>(0)));
    for shared in collect::<Rc<RefCell<dyn Plain>>>(cell(), cell()) {
        shared.borrow().go();
    }
}

//@ entry map_of_objects finite indirect
#[unsafe(no_mangle)]
extern "C" fn map_of_objects() {
    let mut map = BTreeMap::<u8, Box<dyn Plain>>::new();
    map.insert(black_box(1), Box::new(Load::<1100, 10>(0)));
    black_box(&map).values().for_each(|one| one.go());
}

//@ entry fixed_vector bounded indirect
#[unsafe(no_mangle)]
extern "C" fn fixed_vector() {
    let mut hooks = heapless::Vec::<fn(u16) -> u16, 4>::new();
    for hook in black_box([|x| x + 1, |x| (burn::<640>(), x).1]) {
        _ = hooks.push(hook);
    }
    black_box(black_box(&hooks).iter().fold(0, |x, hook| hook(x)));
}

//@ entry deferred_job bounded indirect
#[unsafe(no_mangle)]
extern "C" fn deferred_job() {
    let load = Load::<660, 11>(0);
    for job in collect::<Option<Box<dyn FnOnce(u8, u8) + Send>>>(
        None,
        Some(Box::new(move |_, _| Plain::run(&load))),
    ) {
        job.into_iter().for_each(|job| job(1, 2));
    }
}

enum Step {
    Wait(u32),
    Call(fn(i8)),
}

//@ entry tagged_table bounded indirect
#[unsafe(no_mangle)]
extern "C" fn tagged_table() {
    const STEPS: &[Step] = &[
        Step::Call(|_| burn::<24>()),
        Step::Wait(9),
        Step::Call(|_| burn::<680>()),
    ];
    for index in 0..black_box(3) {
        match STEPS.get(index) {
            Some(Step::Call(call)) => call(1),
            Some(Step::Wait(ticks)) => _ = black_box(ticks),
            None => {}
        }
    }
}

static HOOK: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

#[inline(never)]
fn set_hook(hook: fn(u64)) {
    HOOK.store(hook as *mut (), SeqCst);
}

//@ entry erased_hook bounded indirect
#[unsafe(no_mangle)]
extern "C" fn erased_hook() {
    set_hook(black_box(|_| burn::<720>()));
    // SAFETY: `set_hook` has just stored a function of this type.
    unsafe { core::mem::transmute::<*mut (), fn(u64)>(HOOK.load(SeqCst))(1) }
}

struct Port<const N: usize>;

impl<const N: usize> Write for Port<N> {
    fn write_str(&mut self, _: &str) -> fmt::Result {
        burn::<N>();
        Ok(())
    }
}

#[inline(never)]
fn fail_over<'a>(ports: &mut [&'a mut dyn Write], failed: usize, spare: &'a mut dyn Write) {
    if let Some(port) = ports.get_mut(failed) {
        *port = spare;
    }
}

//@ entry swapped_writer finite indirect
#[unsafe(no_mangle)]
extern "C" fn swapped_writer() {
    let (mut first, mut second, mut spare) = (Port::<28>, Port::<32>, Port::<1200>);
    let mut ports: [&mut dyn Write; 2] = [&mut first, &mut second];
    fail_over(black_box(&mut ports), black_box(0), &mut spare);
    _ = write!(ports[0], "{}", black_box(7u8));
}

struct Dump<const N: usize>;

impl<const N: usize> fmt::Debug for Dump<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        burn::<N>();
        f.write_str("dump")
    }
}

//@ entry boxed_debug finite indirect
#[unsafe(no_mangle)]
extern "C" fn boxed_debug() {
    for value in collect::<Box<dyn fmt::Debug>>(Box::new(Dump::<36>), Box::new(Dump::<1300>)) {
        _ = write!(Port::<28>, "{value:?}");
    }
}

//@ entry nested_arguments finite indirect
#[unsafe(no_mangle)]
extern "C" fn nested_arguments() {
    let (width, small) = black_box((6, 1u8));
    _ = write!(
        Port::<28>,
        "{small:width$} {}",
        black_box(format_args!("{:?}", black_box(Dump::<1000>)))
    );
}
