//! A quadcopter of about the size of a Crazyflie, in SI units. x is forward, y left and z up.

use glam::{Quat, Vec3, Vec4, vec3, vec4};

pub(crate) const GRAVITY: Vec3 = vec3(0.0, 0.0, -9.81);
pub(crate) const MASS: f32 = 0.033;
pub(crate) const INERTIA: Vec3 = vec3(1.7e-5, 1.7e-5, 2.9e-5);
pub(crate) const MAX_THRUST: f32 = 0.15;
/// The period of the inertial sensor, the stabilizer and the simulation.
pub(crate) const STEP: f32 = 0.001;

/// The torque about each axis that a newton of thrust gives: two arms, and the propeller's drag.
const LEVERS: Vec3 = vec3(0.0325, 0.0325, 0.006);
/// The sign of that torque, for each motor.
const SIGNS: [Vec4; 3] = [
    vec4(-1.0, -1.0, 1.0, 1.0),
    vec4(-1.0, 1.0, 1.0, -1.0),
    vec4(-1.0, 1.0, -1.0, 1.0),
];

#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub(crate) position: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) attitude: Quat,
    /// About the body's axes.
    pub(crate) rates: Vec3,
}

impl Motion {
    pub(crate) const AT_REST: Self = Self {
        position: Vec3::ZERO,
        velocity: Vec3::ZERO,
        attitude: Quat::IDENTITY,
        rates: Vec3::ZERO,
    };

    /// Turns the attitude at `rates` for one step.
    pub(crate) fn turn(&mut self, rates: Vec3) {
        let increment = Quat::from_vec4((rates * STEP / 2.0).extend(1.0));
        self.attitude = (self.attitude * increment).normalize();
    }
}

pub(crate) fn torque(thrusts: Vec4) -> Vec3 {
    Vec3::from_array(SIGNS.map(|signs| signs.dot(thrusts))) * LEVERS
}

/// The thrusts that give `lift` and `torque`, as far as the motors can.
pub(crate) fn mix(lift: f32, torque: Vec3) -> Vec4 {
    let shares = torque / LEVERS;
    let thrusts = (SIGNS[0] * shares.x + SIGNS[1] * shares.y + SIGNS[2] * shares.z + lift) / 4.0;
    thrusts.clamp(Vec4::ZERO, Vec4::splat(MAX_THRUST))
}
