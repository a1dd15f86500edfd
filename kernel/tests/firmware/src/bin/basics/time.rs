use hopter::config::SYSTICK_FREQUENCY_HZ;
use hopter::debug::cpu_load::{LoadInspector, MicrosecPrecision};
use hopter::time::{IntervalBarrier, SleepError, get_tick, sleep_ms};
use hopter_support::timer;
use hopter_test_firmware::*;

cases! {
    fn a_sleep_ends_at_its_tick() {
        for ms in [1, 0, 2, 300] {
            let start = get_tick();
            sleep(ms);
            assert_eq!(get_tick() - start, ms);
        }
    }

    fn sleeping_for_no_time_does_not_yield() {
        spawn(0, || trace('a'));
        sleep(0);
        assert_trace("");
    }

    fn a_tick_is_a_millisecond() {
        timer::start_stopwatch();
        work(1);
        let start = timer::now();
        work(100);
        assert!((timer::now() - start).abs_diff(SYSTICK_FREQUENCY_HZ / 10) < 500);
    }

    fn sleepers_wake_by_deadline_and_then_in_order() {
        sleep(1);
        for (ms, event) in [(4, 'd'), (2, 'b'), (i32::MAX as u32, '!'), (1, 'a'), (2, 'c')] {
            let sleeper = move || {
                sleep(ms);
                trace(event);
            };
            task(5, sleeper).spawn().unwrap();
        }
        expect("abcd");
    }

    fn an_overlong_sleep_is_refused() {
        assert_eq!(sleep_ms(1 << 31), Err(SleepError::TooLong));
        assert_eq!(IntervalBarrier::new(1 << 31).err(), Some(SleepError::TooLong));
    }

    fn a_barrier_keeps_its_grid() {
        sleep(1);
        let (start, mut barrier) = (get_tick(), IntervalBarrier::new(10).unwrap());
        for (busy, tick) in [(3, 10), (25, 35), (0, 35), (0, 40), (9, 50)] {
            work(busy);
            barrier.wait();
            assert_eq!(get_tick() - start, tick);
        }
    }

    fn the_cpu_load_is_that_of_the_last_window() {
        struct Ticks;
        impl MicrosecPrecision for Ticks {
            fn read_clock_us(&self) -> u64 {
                u64::from(get_tick()) * 1000
            }
        }
        let inspector = LoadInspector::new(Ticks);
        let permille = || {
            let (percent, tenths) = inspector.get_cpu_load();
            u32::from(percent) * 10 + u32::from(tenths)
        };
        for round in 0..270 {
            assert!(round > 260 || permille() == 0);
            work(1);
            sleep(3);
        }
        assert!((245..=255).contains(&permille()), "{}", permille());
        sleep(2100);
        assert_eq!(permille(), 0);
    }
}
