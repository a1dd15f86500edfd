use alloc::boxed::Box;
use alloc::vec::Vec;

use hopter::debug::get_free_heap_size;
use hopter::sync::{Arc, Spin};
use hopter::task::TaskBuildError;
use hopter_test_firmware::*;

cases! {
    fn an_ended_task_gives_back_its_slot_and_its_memory() {
        let (free, runs) = (get_free_heap_size(), Arc::new(Counter::new()));
        hopter::task::change_current_priority(9).unwrap();
        for _ in 0..100 {
            let runs = runs.clone();
            task(5, move || _ = runs.increment()).spawn().unwrap();
        }
        assert_eq!(Arc::into_inner(runs).unwrap().get(), 100);
        assert_eq!(get_free_heap_size(), free);
    }

    fn a_spawn_without_memory_fails_and_drops_its_closure() {
        let free = get_free_heap_size();
        for size in [free, usize::MAX] {
            let value = Traced('a');
            assert_eq!(task(5, || drop(value)).set_stack_init_size(size).spawn(), Err(TaskBuildError::NoStack));
        }
        assert_trace("aa");
        assert_eq!(get_free_heap_size(), free);
    }

    fn blocks_are_aligned() {
        #[repr(align(256))]
        struct Page(u8);
        let (_odd, page) = (Box::new(1_u8), core::hint::black_box(Box::new(Page(7))));
        assert_eq!((&raw const *page as usize % 256, page.0), (0, 7));
    }

    fn a_handler_can_free_but_not_allocate() {
        static BOXES: Spin<[Option<Box<u8>>; 3]> = Spin::new([None, None, None]);
        let free = get_free_heap_size();
        *BOXES.lock() = [1, 2, 3].map(|byte| Some(Box::new(byte)));
        assert!(get_free_heap_size() < free);
        LOW.call(|| {
            *BOXES.lock() = [None, None, None];
            assert!(core::hint::black_box(&mut Vec::<u8>::new()).try_reserve(1).is_err());
            trace('a');
        });
        assert_trace("a");
        assert_eq!(get_free_heap_size(), free);
    }

    fn tasks_that_preempt_each_other_share_the_heap() {
        static STOP: Counter = Counter::new();
        fn churn(mark: u8) {
            let blocks = [3, 200, 17, 64].map(|length| alloc::vec![mark; length]);
            assert!(core::hint::black_box(&blocks).iter().flatten().all(|&byte| byte == mark));
        }
        let free = get_free_heap_size();
        spawn(5, || while STOP.get() == 0 { churn(1) });
        for _ in 0..500 {
            sleep(1);
            churn(2);
        }
        STOP.set(1);
        sleep(2);
        assert_eq!(get_free_heap_size(), free);
    }
}
