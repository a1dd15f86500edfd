//! Sets the motors a thousand times a second: a position loop around an attitude loop.

use glam::{Vec3, Vec4, vec3};
use hopter::time::IntervalBarrier;

use crate::airframe::{self, GRAVITY, INERTIA, MASS, Motion};
use crate::{Part, commander, estimator, simulator, watchdog};

const POSITION_GAIN: Vec3 = vec3(4.0, 4.0, 25.0);
const VELOCITY_GAIN: Vec3 = vec3(3.5, 3.5, 9.0);
const ATTITUDE_GAIN: f32 = 200.0;
const RATE_GAIN: f32 = 24.0;

/// It sets the motors before it first waits, so that a new instance makes up for a failed period.
pub(crate) fn run() {
    let mut period = IntervalBarrier::new(1).unwrap();
    loop {
        let (motion, target) = (*estimator::ESTIMATE.lock(), *commander::TARGET.lock());
        let thrusts = if watchdog::has_tripped() {
            Vec4::ZERO
        } else {
            control(&motion, target)
        };
        Part::Stabilizer.may_fail();
        #[cfg(feature = "faults")]
        crate::faults::may_overflow();
        *simulator::MOTORS.lock() = thrusts;
        watchdog::feed(Part::Stabilizer);
        period.wait();
    }
}

fn control(motion: &Motion, target: Vec3) -> Vec4 {
    let wanted =
        (target - motion.position) * POSITION_GAIN - motion.velocity * VELOCITY_GAIN - GRAVITY;
    let in_body = motion.attitude.conjugate() * wanted;
    // Tilt the thrust towards the wanted acceleration, and keep the nose along x.
    let tilt_error = Vec3::Z.cross(in_body.normalize_or(Vec3::Z));
    let heading_error = -(motion.attitude * Vec3::X).y;
    let turning = tilt_error.with_z(heading_error) * ATTITUDE_GAIN - motion.rates * RATE_GAIN;
    airframe::mix(MASS * in_body.z, INERTIA * turning)
}
