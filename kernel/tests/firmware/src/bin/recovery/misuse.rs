//! Calls that are refused with a panic.

use alloc::boxed::Box;
use core::hint::black_box;

use hopter::interrupt::mask::MaskableIrq;
use hopter::sync::{
    CeilingMutex, CondVar, Mailbox, Mutex, Semaphore, Spin, SpinSchedSafe, create_channel,
};
use hopter::time::IntervalBarrier;
use hopter::unwind::unw_catch::catch_unwind;
use hopter::{interrupt, task};
use hopter_test_firmware::*;

static MAILBOX: Mailbox = Mailbox::new();
static SEMAPHORE: Semaphore = Semaphore::new(2, 1);
static MUTEX: Mutex<()> = Mutex::new(());
static SPIN: Spin<()> = Spin::new(());

/// Each of these but the locks could go on without waiting.
const BLOCKING_CALLS: [fn(); 9] = [
    || MAILBOX.wait(),
    || _ = MAILBOX.wait_until_timeout(1),
    || SEMAPHORE.up(),
    || SEMAPHORE.down(),
    || CondVar::new().wait_without_lock_until(|| true),
    || sleep(0),
    || IntervalBarrier::new(0).unwrap().wait(),
    || drop(MUTEX.lock()),
    || drop(SPIN.lock()),
];

fn hold_the_locks() {
    MAILBOX.notify_allow_isr();
    spawn(5, || drop((MUTEX.lock(), SPIN.lock(), sleep(1000))));
    sleep(1);
}

#[track_caller]
fn refused(message: &'static str, call: impl FnOnce()) {
    allow_panic(message);
    let before = PANICS.get();
    _ = catch_unwind(call);
    assert_eq!(PANICS.get(), before + 1);
}

cases! {
    fn a_handler_cannot_block() {
        hold_the_locks();
        for call in BLOCKING_CALLS {
            refused("an interrupt handler cannot block", || LOW.call(call));
        }
    }

    fn a_task_cannot_block_with_switching_suspended_or_interrupts_masked() {
        hold_the_locks();
        for call in BLOCKING_CALLS {
            refused("a task cannot block", || drop((SpinSchedSafe::new(()).lock(), call())));
            cortex_m::interrupt::free(|_| refused("a task cannot block", call));
        }
        let (producer, consumer) = create_channel::<u8, 2>();
        producer.produce(1);
        refused("a task cannot block", || drop((SpinSchedSafe::new(()).lock(), producer.produce(2))));
        refused("a task cannot block", || drop((SpinSchedSafe::new(()).lock(), consumer.consume())));
        assert_eq!((consumer.consume(), consumer.try_consume_allow_isr()), (1, None));
    }

    fn a_handler_cannot_act_as_a_task() {
        let calls: [fn(); 4] = [
            task::yield_current,
            || _ = task::change_current_priority(1),
            || spawn(1, || ()),
            || _ = interrupt::owned::own(LOW.interrupt),
        ];
        for call in calls {
            refused("only a task can make this call", || LOW.call(call));
        }
    }

    fn a_handler_cannot_use_the_heap() {
        refused("cannot use the heap", || LOW.call(|| drop(black_box(Box::new(1)))));
        refused("cannot use the heap", || LOW.call(|| _ = hopter::debug::get_free_heap_size()));
    }

    fn a_second_waiter_on_a_mailbox_panics_and_the_first_carries_on() {
        spawn(5, || drop((MAILBOX.wait(), Traced('a'))));
        expect("");
        refused("two tasks wait on one mailbox", || MAILBOX.wait());
        MAILBOX.notify_allow_isr();
        expect("a");
    }

    fn a_task_cannot_lock_a_mutex_twice() {
        refused("already holds", || drop((MUTEX.lock(), MUTEX.lock())));
        assert!(MUTEX.try_lock().is_some());
        task::change_current_priority(9).unwrap();
        let ceiling = CeilingMutex::new(3, ());
        refused("already holds", || drop((ceiling.lock(), ceiling.lock())));
        assert_eq!(task::get_current_priority(), 9);
    }

    fn a_task_cannot_lock_below_its_priority() {
        refused("more urgent than the ceiling", || drop(CeilingMutex::new(1, ()).lock()));
    }

    fn constructors_check_their_arguments() {
        refused("must be a task priority", || _ = CeilingMutex::new(black_box(16), ()));
        refused("above its maximum", || _ = Semaphore::new(1, black_box(2)));
    }

    fn the_count_of_masks_does_not_wrap() {
        let _masks: [_; 63] = core::array::from_fn(|_| LowIrq::mask());
        refused("masked 64 times", || drop(LowIrq::mask()));
    }
}
