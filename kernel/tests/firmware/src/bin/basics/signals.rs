//! Mailboxes, semaphores, condition variables and channels.

use hopter::sync::{CondVar, Consumer, Mailbox, Mutex, Producer, Semaphore, Spin, create_channel};
use hopter::time::get_tick;
use hopter_test_firmware::*;

static MAILBOX: Mailbox = Mailbox::new();
static SEMAPHORE: Semaphore = Semaphore::new(2, 0);
static CONDVAR: CondVar = CondVar::new();
static VALUE: Mutex<u32> = Mutex::new(0);

/// Makes four tasks call `wait`, in an order that is neither that of their slots nor of their turn.
fn queue_up(wait: fn()) {
    for (priority, delay, event) in [(6, 1, 'd'), (5, 3, 'c'), (5, 2, 'b'), (4, 4, 'a')] {
        let waiter = move || {
            sleep(delay);
            wait();
            trace(event);
        };
        task(priority, waiter).spawn().unwrap();
    }
    sleep(2);
    expect("");
}

fn release_one_by_one(release: fn()) {
    for event in ["a", "b", "c", "d"] {
        release();
        expect(event);
    }
}

cases! {
    fn a_mailbox_counts_notifications() {
        MAILBOX.notify_allow_isr();
        MAILBOX.notify_allow_isr();
        spawn(5, || loop {
            MAILBOX.wait();
            trace('a');
        });
        expect("aa");
        MAILBOX.notify_allow_isr();
        expect("a");
    }

    fn a_mailbox_times_out() {
        sleep(1);
        for (ms, ticks) in [(0, 1), (1, 1), (7, 7)] {
            let start = get_tick();
            assert!(!MAILBOX.wait_until_timeout(ms));
            assert_eq!(get_tick() - start, ticks);
        }
    }

    fn a_notification_cancels_the_time_out() {
        spawn(5, || {
            sleep(3);
            MAILBOX.notify_allow_isr();
            sleep(20);
            MAILBOX.notify_allow_isr();
        });
        assert!(MAILBOX.wait_until_timeout(10));
        assert!(get_tick() < 5);
        assert!(MAILBOX.wait_until_timeout(u32::MAX));
        assert!(get_tick() >= 23);
    }

    fn a_semaphore_stays_within_its_range() {
        assert_eq!(SEMAPHORE.try_down_allow_isr(), Err(()));
        SEMAPHORE.up();
        assert_eq!(SEMAPHORE.try_up_allow_isr(), Ok(()));
        assert_eq!(SEMAPHORE.try_up_allow_isr(), Err(()));
        assert_eq!((SEMAPHORE.count(), SEMAPHORE.max_count()), (2, 2));
    }

    fn down_wakes_by_priority_and_then_in_order() {
        queue_up(|| SEMAPHORE.down());
        release_one_by_one(|| SEMAPHORE.up());
    }

    fn up_blocks_at_the_maximum() {
        SEMAPHORE.up();
        SEMAPHORE.up();
        queue_up(|| SEMAPHORE.up());
        release_one_by_one(|| LOW.call(|| SEMAPHORE.try_down_allow_isr().unwrap()));
    }

    fn a_woken_task_that_is_too_late_waits_again() {
        spawn(5, || {
            SEMAPHORE.down();
            trace('a');
        });
        expect("");
        SEMAPHORE.up();
        SEMAPHORE.down();
        expect("");
        SEMAPHORE.up();
        expect("a");
    }

    fn a_mutex_wakes_by_priority_and_then_in_order() {
        let guard = VALUE.lock();
        queue_up(|| *VALUE.lock() += 1);
        drop(guard);
        expect("abcd");
        assert_eq!(*VALUE.lock(), 4);
    }

    fn a_condvar_wakes_one_task_for_each_notification() {
        queue_up(|| drop(CONDVAR.wait_until(VALUE.lock(), |value| **value > 0)));
        *VALUE.lock() = 1;
        release_one_by_one(|| CONDVAR.notify_one_allow_isr());
    }

    fn a_condvar_passes_a_notification_to_the_task_that_it_is_for() {
        static TURN: Counter = Counter::new();
        for (priority, event) in [(3, 'a'), (4, 'b'), (5, 'c')] {
            let waiter = move || {
                CONDVAR.wait_without_lock_until(|| TURN.get() == event.into());
                trace(event);
            };
            task(priority, waiter).spawn().unwrap();
        }
        expect("");
        for (turn, events) in [('c', "c"), ('x', ""), ('b', "b"), ('a', "a")] {
            TURN.set(turn.into());
            LOW.call(|| CONDVAR.notify_one_allow_isr());
            expect(events);
        }
    }

    fn a_condvar_sees_a_notification_that_comes_during_the_test() {
        let mut tests = 0;
        CONDVAR.wait_without_lock_until(|| {
            tests += 1;
            LOW.call(|| CONDVAR.notify_one_allow_isr());
            tests == 2
        });
        assert_eq!(tests, 2);
    }

    fn a_channel_keeps_order_and_blocks_at_both_ends() {
        let (producer, consumer) = create_channel::<char, 2>();
        assert_eq!(consumer.try_consume_allow_isr(), None);
        let other = producer.clone();
        let send = move || {
            for letter in 'a'..='e' {
                other.produce(letter);
                trace('+');
            }
        };
        task(5, send).spawn().unwrap();
        expect("++");
        assert_eq!(producer.try_produce_allow_isr('x'), Err('x'));
        (0..5).for_each(|_| trace(consumer.clone().consume()));
        expect("abc+d+e+");
    }

    fn a_channel_never_disconnects_and_drops_what_is_left() {
        let (producer, consumer) = create_channel::<Traced, 128>();
        drop(consumer);
        producer.produce(Traced('a'));
        producer.produce(Traced('b'));
        assert_trace("");
        drop(producer);
        assert_trace("ab");
    }

    fn a_handler_can_use_both_ends_of_a_channel() {
        static ENDS: Spin<Option<(Producer<u8, 4>, Consumer<u8, 4>)>> = Spin::new(None);
        let (to_handler, from_task) = create_channel();
        let (to_task, from_handler) = create_channel();
        *ENDS.lock() = Some((to_task, from_task));
        to_handler.produce(20);
        spawn(5, || {
            LOW.call(|| {
                let ends = ENDS.lock();
                let (output, input) = ends.as_ref().unwrap();
                output.try_produce_allow_isr(input.try_consume_allow_isr().unwrap() + 1).unwrap();
            })
        });
        assert_eq!(from_handler.consume(), 21);
    }
}
