use core::hint::black_box;

use hopter::debug::get_free_heap_size;
use hopter::debug::segmented_stack::{get_active_stacklet_count, get_stack_extend_count};
use hopter::task;
use hopter_test_firmware::*;

use crate::{LEVEL, LEVELS, LIMIT, descend, limited};

#[inline(never)]
fn large() {
    trace('l');
    black_box(&mut [0_u8; 3000]);
}

/// Returns how many stacklets were in use inside.
#[inline(never)]
fn roomy() -> usize {
    let mut frame = [0_u8; 1500];
    black_box(&mut frame);
    let count = black_box(get_active_stacklet_count as fn() -> usize)();
    black_box(&mut frame);
    count
}

cases! {
    fn a_stack_grows_and_shrinks() {
        let entry = || {
            let (heap, active) = (get_free_heap_size(), get_active_stacklet_count());
            let extensions = get_stack_extend_count();
            descend(30);
            assert!(get_stack_extend_count() > extensions);
            assert!(roomy() > active);
            assert_eq!((get_free_heap_size(), get_active_stacklet_count()), (heap, active));
            trace('a');
        };
        task::build().set_entry(entry).spawn().unwrap();
        sleep(30);
        assert_trace("a");
        assert_eq!(PANICS.get(), 0);
    }

    fn a_hot_loop_at_a_boundary_allocates_a_few_times() {
        let heap = get_free_heap_size();
        let entry = || {
            let extensions = get_stack_extend_count();
            assert!((0..1000).all(|_| roomy() > 0));
            (0..50).for_each(|_| descend(40));
            assert!(get_stack_extend_count() - extensions < 60);
            trace('a');
        };
        task::build().set_entry(entry).spawn().unwrap();
        sleep(200);
        assert_trace("a");
        assert_eq!(get_free_heap_size(), heap);
    }

    fn a_fixed_stack_is_allocated_at_the_start() {
        let entry = || {
            let extensions = get_stack_extend_count();
            descend(30);
            assert_eq!(get_stack_extend_count(), extensions);
            trace('a');
        };
        task::build().set_entry(entry).set_stack_limit(3000).disable_dynamic_stack().spawn().unwrap();
        expect("a");
    }

    fn a_runaway_recursion_stops_at_the_limit_and_unwinds() {
        let heap = get_free_heap_size();
        limited(|| {
            let _local = Traced('a');
            descend(u32::MAX);
            trace('x');
        }).spawn().unwrap();
        expect("a");
        let used = LEVELS.get() as usize * LEVEL;
        assert!(LIMIT / 2 < used && used <= LIMIT + LEVEL, "{used}");
        assert_eq!((PANICS.get(), get_free_heap_size()), (1, heap));
    }

    fn a_large_frame_is_seen_before_its_body_runs() {
        limited(|| {
            let _local = Traced('a');
            large();
        }).spawn().unwrap();
        expect("a");
        limited(large).set_stack_limit(3200).spawn().unwrap();
        expect("l");
        assert_eq!(PANICS.get(), 1);
    }

    fn an_overflow_can_be_caught() {
        limited(|| {
            for _ in 0..3 {
                assert!(hopter::unwind::unw_catch::catch_unwind(|| descend(u32::MAX)).is_err());
                descend(2);
                trace('a');
            }
        }).spawn().unwrap();
        sleep(30);
        assert_trace("aaa");
    }

    fn a_handler_passes_through_guards() {
        limited(|| LOW.call(|| descend(12))).spawn().unwrap();
        sleep(5);
        assert_eq!((LEVELS.get(), PANICS.get()), (12, 0));
    }
}
