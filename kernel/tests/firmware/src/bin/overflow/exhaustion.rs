use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;

use hopter::debug::get_free_heap_size;
use hopter::task;
use hopter_test_firmware::*;

use crate::{descend, limited};

struct Endless;

impl Drop for Endless {
    fn drop(&mut self) {
        descend(u32::MAX);
    }
}

#[inline(never)]
extern "C" fn endless_without_unwinding() {
    descend(u32::MAX);
    black_box(());
}

/// It is inlined into `sum`, which leaves a cycle of `core`'s functions alone.
#[inline(always)]
fn visit(depth: u32) -> u32 {
    let children = (0..black_box(2)).map(
        #[inline(always)]
        |child| visit(depth + child + 1),
    );
    children.sum::<u32>() ^ depth
}

/// Takes all of the heap but `left` bytes.
fn hoard(left: usize) -> Vec<Box<[u8]>> {
    let mut blocks = Vec::with_capacity(48);
    while let Some(size @ 32..) = get_free_heap_size().checked_sub(left) {
        blocks.push(alloc::vec![0; size / 2].into());
    }
    blocks
}

fn settle() {
    sleep(500);
}

cases! {
    fn a_stack_without_a_limit_overflows_when_the_heap_runs_low() {
        let _blocks = hoard(8000);
        let heap = get_free_heap_size();
        task::build().set_entry(|| {
            let _local = Traced('a');
            descend(u32::MAX);
        }).spawn().unwrap();
        settle();
        assert_trace("a");
        assert_eq!((PANICS.get(), get_free_heap_size()), (1, heap));
    }

    fn so_does_one_that_gets_no_stacklet_at_all() {
        task::build().set_entry(|| {
            let _blocks = (hoard(0), Traced('a'));
            descend(u32::MAX);
        }).spawn().unwrap();
        settle();
        assert_trace("a");
        assert_eq!(PANICS.get(), 1);
    }

    fn a_frame_beyond_the_limit_panics_before_its_function_runs() {
        #[inline(never)]
        fn large() {
            trace('x');
            black_box(&mut [0_u8; 4096]);
        }
        let entry = || {
            let _local = Traced('a');
            large();
        };
        task::build().set_stack_limit(2048).set_entry(entry).spawn().unwrap();
        settle();
        assert_trace("a");
        assert_eq!(PANICS.get(), 1);
    }

    fn a_recursion_that_is_inlined_into_an_iterator_panics() {
        limited(|| {
            let _local = Traced('a');
            black_box(visit(0));
        }).spawn().unwrap();
        settle();
        assert_trace("a");
        assert_eq!(PANICS.get(), 1);
    }

    fn an_endless_drop_is_cut_short() {
        let heap = get_free_heap_size();
        limited(|| drop((Endless, Traced('a')))).spawn().unwrap();
        settle();
        assert_trace("a");
        assert_eq!((PANICS.get(), get_free_heap_size()), (1, heap));
    }

    fn a_task_that_can_never_panic_is_abandoned() {
        static CANARY: Counter = Counter::new();
        let kept = alloc::vec![0x5A_u8; 200];
        limited(|| {
            let _local = Traced('x');
            endless_without_unwinding();
            CANARY.increment();
        }).spawn().unwrap();
        // It is less urgent, so it runs only once the other has stopped.
        spawn(12, || trace('a'));
        settle();
        assert!(kept.iter().all(|&byte| byte == 0x5A) && CANARY.get() + PANICS.get() == 0);
        assert_trace("a");
    }
}
