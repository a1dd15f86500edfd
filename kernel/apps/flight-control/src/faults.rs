//! Makes every task and handler panic in turn while the airframe hovers, and plots its altitude.
//! Then the stabilizer overflows its stack. At the end the commander falls silent, for the watchdog to notice.

use core::hint::black_box;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};

use hopter::debug::semihosting::{dbg_print, dbg_println, terminate};
use hopter::task;
use hopter::time::{IntervalBarrier, get_tick};

use crate::Part::{self, *};
use crate::{commander, simulator, watchdog};

const VICTIMS: [Part; 10] = [
    Inertial,
    Range,
    Flow,
    Estimator,
    Stabilizer,
    Commander,
    Watchdog,
    InertialHandler,
    RangeHandler,
    FlowHandler,
];
const NOBODY: u8 = u8::MAX;
const ROW_MS: u32 = 250;
const TAKE_OFF_ROWS: usize = 10;
const MM_PER_COLUMN: usize = 25;

static VICTIM: AtomicU8 = AtomicU8::new(NOBODY);
static IS_OVERFLOW_DUE: AtomicBool = AtomicBool::new(false);
static LONGEST_STABILIZER_SILENCE: AtomicU32 = AtomicU32::new(0);

pub(crate) fn strike(part: Part) {
    if VICTIM
        .compare_exchange(part as u8, NOBODY, Relaxed, Relaxed)
        .is_ok()
    {
        panic!("injected fault");
    }
}

/// Only the stabilizer calls this, so no other task needs a guard.
pub(crate) fn may_overflow() {
    #[inline(never)]
    fn run_away() {
        let frame = [0_u32; 12];
        if black_box(true) {
            run_away();
        }
        black_box(&{ frame });
    }

    if IS_OVERFLOW_DUE.swap(false, Relaxed) {
        run_away();
    }
}

pub(crate) fn note_silence(task: Part, ms: u32) {
    if task == Stabilizer {
        LONGEST_STABILIZER_SILENCE.fetch_max(ms, Relaxed);
    }
}

pub(crate) fn inject_and_plot() {
    task::change_current_priority(10).unwrap();
    let mut plot = Plot(IntervalBarrier::new(1).unwrap());
    dbg_println!("    ms     mm");
    for _ in 0..TAKE_OFF_ROWS {
        plot.row(format_args!(""));
    }

    let mut worst_mm = 0;
    for victim in VICTIMS {
        VICTIM.store(victim as u8, Relaxed);
        worst_mm = worst_mm.max(plot.row(format_args!("  panic: {victim:?}")));
        assert_eq!(VICTIM.load(Relaxed), NOBODY);
    }
    IS_OVERFLOW_DUE.store(true, Relaxed);
    worst_mm = worst_mm.max(plot.row(format_args!("  overflow: Stabilizer")));
    for _ in 0..2 {
        worst_mm = worst_mm.max(plot.row(format_args!("")));
    }
    let (silence, flew) = (
        LONGEST_STABILIZER_SILENCE.load(Relaxed),
        !watchdog::has_tripped(),
    );

    // The commander blocks on its target, and so does the stabilizer.
    let _target = commander::TARGET.lock();
    plot.row(format_args!("  commander hangs"));
    for _ in 0..6 {
        plot.row(format_args!(
            "{}",
            if watchdog::has_tripped() {
                "  motors off"
            } else {
                ""
            }
        ));
    }

    dbg_println!("altitude through the faults: within {} mm", worst_mm);
    dbg_println!("longest time between motor updates: {} ms", silence);
    terminate(flew && worst_mm <= 50 && silence == 1 && watchdog::has_tripped());
}

struct Plot(IntervalBarrier);

impl Plot {
    /// Watches the flight for one row, and returns its furthest from the hovering height, in mm.
    fn row(&mut self, note: core::fmt::Arguments) -> usize {
        let (mut altitude, mut worst) = (0, 0);
        for _ in 0..ROW_MS {
            self.0.wait();
            altitude = (simulator::TRUTH.lock().position.z * 1000.0) as usize;
            worst = worst.max(altitude.abs_diff((commander::HOVER.z * 1000.0) as usize));
        }
        // In pieces, because no other task runs while one is being printed.
        dbg_print!("{:6} {:6} |", get_tick(), altitude);
        (0..(altitude + MM_PER_COLUMN / 2) / MM_PER_COLUMN).for_each(|_| dbg_print!(" "));
        dbg_println!("*{}", note);
        worst
    }
}
