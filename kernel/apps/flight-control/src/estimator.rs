//! Works out how the airframe moves: its attitude by a complementary filter, and its position by a
//! Kalman filter on each axis.

use glam::Vec3;
use hopter::sync::{Consumer, Mutex};

use crate::airframe::{GRAVITY, Motion};
use crate::kalman::{Axis, POSITION, VELOCITY};
use crate::sensors::{QUEUE, Reading};
use crate::{Part, watchdog};

/// How quickly the attitude follows the accelerometer, per second.
const LEVELLING: f32 = 0.05;
const HEIGHT_VARIANCE: f32 = 1e-5;
const GROUND_SPEED_VARIANCE: f32 = 3e-4;

/// It outlives the task, so a new instance goes on from where the last one was.
pub(crate) static ESTIMATE: Mutex<Motion> = Mutex::new(Motion::AT_REST);

pub(crate) fn run(readings: &Consumer<Reading, QUEUE>) {
    let mut motion = *ESTIMATE.lock();
    let mut axes = [0, 1, 2].map(|axis| Axis::new(motion.position[axis], motion.velocity[axis]));
    loop {
        match readings.consume() {
            Reading::Inertial { rates, felt } => {
                let up = motion.attitude.conjugate() * Vec3::Z;
                motion.rates = rates;
                motion.turn(rates + felt.normalize_or_zero().cross(up) * LEVELLING);
                let acceleration = motion.attitude * felt + GRAVITY;
                for (axis, acceleration) in axes.iter_mut().zip(acceleration.to_array()) {
                    axis.predict(acceleration);
                }
            }
            Reading::Height(height) => axes[2].correct(POSITION, height, HEIGHT_VARIANCE),
            Reading::GroundSpeed(speed) => {
                for (axis, speed) in axes.iter_mut().zip(speed.to_array()) {
                    axis.correct(VELOCITY, speed, GROUND_SPEED_VARIANCE);
                }
            }
        }
        let [x, y, z] = &axes;
        let estimate = |quantity| Vec3::new(x.get(quantity), y.get(quantity), z.get(quantity));
        (motion.position, motion.velocity) = (estimate(POSITION), estimate(VELOCITY));

        let mut published = ESTIMATE.lock();
        Part::Estimator.may_fail();
        *published = motion;
        drop(published);
        watchdog::feed(Part::Estimator);
    }
}
