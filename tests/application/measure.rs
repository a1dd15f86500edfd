//! `measure` shows each task of an application beside its bound.

use serde_json::Value;

use crate::{application, ends_with};

const PROGRAM: &str = r#"
    #![no_std]
    #![no_main]
    extern crate alloc;

    use core::hint::black_box;
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use hopter::{debug::semihosting::terminate, task, time};

    #[task::main]
    fn main(_: cortex_m::Peripherals) {
        task::build().set_entry(ends).spawn().unwrap();
        time::sleep_ms(500).unwrap();
        // This takes the memory of the stack that has gone back to the heap.
        drop(black_box(alloc::vec![0u8; 4096]));
        task::build().set_entry(restarts).spawn_restartable().unwrap();
        time::sleep_ms(3000).unwrap();
        task::build().set_entry(recurses).spawn().unwrap();
        time::sleep_ms(500).unwrap();
        task::build().set_entry(trespasses).set_stack_init_size(3072).spawn().unwrap();
        time::sleep_ms(500).unwrap();
        task::build().set_entry(touches_bottom).spawn().unwrap();
        time::sleep_ms(500).unwrap();
        if black_box(false) {
            task::build().set_entry(never_starts).spawn().unwrap();
        }
        terminate(true);
    }

    #[inline(never)]
    fn hold<const BYTES: usize>() {
        black_box(&mut [1u8; BYTES]);
    }

    fn ends() {
        hold::<600>();
    }

    /// Only the second of three instances goes deep.
    fn restarts() {
        static STARTS: AtomicU32 = AtomicU32::new(0);
        // While its predecessor still unwinds, it would be restarted in place.
        time::sleep_ms(500).unwrap();
        let before = STARTS.load(Relaxed);
        STARTS.store(before + 1, Relaxed);
        if before == 1 {
            hold::<1500>();
        }
        assert!(before == 2);
    }

    fn recurses() {
        fn descend(levels: u32) {
            if black_box(levels) > 0 {
                descend(levels - 1);
            }
            black_box(levels);
        }
        descend(100);
    }

    fn trespasses() {
        let below = cortex_m::register::psp::read() - 2560;
        unsafe { (below as *mut u32).write_volatile(0) };
    }

    /// It recurses, so it has no bound to go past.
    fn touches_bottom() {
        unsafe extern "C" {
            static __hopter_cpu: *mut u32;
        }
        unsafe { __hopter_cpu.write_volatile(0) };
        recurses();
    }

    fn never_starts() {
        hold::<8>();
    }
"#;

#[test]
fn each_task_is_measured_beside_its_bound() {
    let (_root, project) = application("tasks", PROGRAM);
    let measure = |format| ends_with(0, &project, &["measure", "--time-limit=600", format]).stdout;
    let run: Value = serde_json::from_str(&measure("--format=json")).unwrap();
    assert_eq!(run["ending"]["status"], 0, "{run:#}");
    let task = |name: &str| {
        let mut tasks = run["tasks"].as_array().unwrap().iter();
        let found = tasks.find(|task| task["name"].as_str().unwrap().ends_with(name));
        found.unwrap_or_else(|| panic!("no `{name}` in {run:#}"))
    };

    for (name, instances, least) in [
        ("ends", 1, 600),
        ("restarts", 3, 1500),
        ("main", 1, 1),
        ("idle", 1, 1),
    ] {
        let task = task(name);
        let [observed, bound] = ["observed", "bytes"].map(|field| task[field].as_u64().unwrap());
        assert!((least..=bound).contains(&observed), "{task}");
        assert_eq!(task["instances"], instances, "{task}");
    }
    assert_eq!(task("recurses")["guarded"], true);
    assert!(task("recurses")["observed"].as_u64() > Some(0));
    assert_eq!(task("never_starts")["observed"], Value::Null);

    let text = measure("--format=text");
    for part in [
        "trespasses` went past its bound",
        "touches_bottom` wrote to the last word",
        "not run",
        "unbounded, guarded",
        "only the first stacklet",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert_eq!(run["warnings"].as_array().unwrap().len(), 2, "{run:#}");
}
