//! Says where to fly: up at a steady rate, and then stay.

use glam::{Vec3, vec3};
use hopter::sync::Mutex;
use hopter::time::IntervalBarrier;

use crate::{Part, watchdog};

pub(crate) const HOVER: Vec3 = vec3(0.0, 0.0, 1.0);
const PERIOD_MS: u32 = 20;
const CLIMB_PER_PERIOD: f32 = 0.02;

pub(crate) static TARGET: Mutex<Vec3> = Mutex::new(Vec3::ZERO);

pub(crate) fn run() {
    let mut period = IntervalBarrier::new(PERIOD_MS).unwrap();
    loop {
        period.wait();
        let mut target = TARGET.lock();
        Part::Commander.may_fail();
        *target = target.move_towards(HOVER, CLIMB_PER_PERIOD);
        watchdog::feed(Part::Commander);
    }
}
