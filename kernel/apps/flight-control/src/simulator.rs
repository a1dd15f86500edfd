//! The world outside the microcontroller: a rigid body in gusty air, lagging motors, and sensors
//! with noise and bias.

use glam::{Vec3, Vec4, vec3};
use hopter::sync::SpinSchedSafe;
use hopter::time::IntervalBarrier;

use crate::airframe::{self, GRAVITY, INERTIA, MASS, Motion, STEP};
use crate::sensors::{FLOW, INERTIAL, RANGE};

const MOTOR_LAG: f32 = 0.02;
const DRAG: f32 = 0.1;
const ACCELEROMETER_BIAS: Vec3 = vec3(0.03, -0.02, 0.1);

/// The thrusts that the motors are told to give.
pub(crate) static MOTORS: SpinSchedSafe<Vec4> = SpinSchedSafe::new(Vec4::ZERO);
/// How the airframe really moves. The flight software never looks.
pub(crate) static TRUTH: SpinSchedSafe<Motion> = SpinSchedSafe::new(Motion::AT_REST);

struct World {
    body: Motion,
    thrusts: Vec4,
    gust: Vec3,
    seed: u32,
}

pub(crate) fn run() {
    let mut world = World {
        body: Motion::AT_REST,
        thrusts: Vec4::ZERO,
        gust: Vec3::ZERO,
        seed: 1,
    };
    let mut period = IntervalBarrier::new(1).unwrap();
    for step in 0_u32.. {
        period.wait();
        #[cfg(feature = "meter")]
        let stopwatch = crate::meter::Exempt::start();
        let felt = world.advance(*MOTORS.lock());
        let body = world.body;
        *TRUTH.lock() = body;
        let inertial = [
            body.rates + world.noise(0.02),
            felt + ACCELEROMETER_BIAS + world.noise(0.3),
        ];
        let range = step
            .is_multiple_of(20)
            .then(|| [body.position + world.noise(0.005), Vec3::ZERO]);
        let flow = step
            .is_multiple_of(10)
            .then(|| [body.velocity + world.noise(0.03), Vec3::ZERO]);
        #[cfg(feature = "meter")]
        drop(stopwatch);
        for (sensor, values) in [(&INERTIAL, Some(inertial)), (&RANGE, range), (&FLOW, flow)] {
            if let Some(values) = values {
                sensor.sense(values);
            }
        }
    }
}

impl World {
    /// Moves on by one step, and returns what an ideal accelerometer would feel.
    fn advance(&mut self, commanded: Vec4) -> Vec3 {
        self.thrusts += (commanded - self.thrusts) * (STEP / MOTOR_LAG);
        self.gust = self.gust * 0.998 + self.noise(0.01);
        let body = &mut self.body;

        let lift = body.attitude * Vec3::Z * self.thrusts.element_sum() / MASS;
        let mut acceleration = lift + GRAVITY + self.gust - body.velocity * DRAG;
        if body.position.z <= 0.0 && acceleration.z <= 0.0 {
            (body.position.z, body.velocity, body.rates) = (0.0, Vec3::ZERO, Vec3::ZERO);
            acceleration = Vec3::ZERO;
        } else {
            let torque = airframe::torque(self.thrusts) - body.rates.cross(INERTIA * body.rates);
            body.rates += torque / INERTIA * STEP;
        }
        body.turn(body.rates);
        body.velocity += acceleration * STEP;
        body.position += body.velocity * STEP;
        body.attitude.conjugate() * (acceleration - GRAVITY)
    }

    /// Uniform within `amplitude` on each axis, from a linear congruential generator.
    fn noise(&mut self, amplitude: f32) -> Vec3 {
        Vec3::from_array(core::array::from_fn(|_| {
            self.seed = self
                .seed
                .wrapping_mul(1_664_525)
                .wrapping_add(1_013_904_223);
            self.seed.cast_signed() as f32 / i32::MAX as f32 * amplitude
        }))
    }
}
