//! A Kalman filter for one axis. Its state is position, velocity and the accelerometer's bias.

use glam::{Mat3, Vec3, vec3};

use crate::airframe::STEP;

/// Column by column: position follows velocity, and the bias is taken out of the acceleration.
const TRANSITION: Mat3 = Mat3::from_cols(Vec3::X, vec3(STEP, 1.0, 0.0), vec3(0.0, -STEP, 1.0));
const PROCESS_NOISE: Mat3 = Mat3::from_diagonal(vec3(1e-10, 1e-7, 1e-7));
const FIRST_COVARIANCE: Mat3 = Mat3::from_diagonal(vec3(1e-4, 1e-4, 1e-2));

/// What a sensor sees of the state.
pub(crate) const POSITION: Vec3 = Vec3::X;
pub(crate) const VELOCITY: Vec3 = Vec3::Y;

pub(crate) struct Axis {
    state: Vec3,
    covariance: Mat3,
}

impl Axis {
    pub(crate) fn new(position: f32, velocity: f32) -> Self {
        Self {
            state: vec3(position, velocity, 0.0),
            covariance: FIRST_COVARIANCE,
        }
    }

    pub(crate) fn get(&self, quantity: Vec3) -> f32 {
        self.state.dot(quantity)
    }

    pub(crate) fn predict(&mut self, acceleration: f32) {
        self.state = TRANSITION * self.state + VELOCITY * acceleration * STEP;
        self.covariance = TRANSITION * self.covariance * TRANSITION.transpose() + PROCESS_NOISE;
    }

    pub(crate) fn correct(&mut self, quantity: Vec3, measured: f32, variance: f32) {
        let spread = self.covariance * quantity;
        let gain = spread / (spread.dot(quantity) + variance);
        self.state += gain * (measured - self.get(quantity));
        self.covariance -= Mat3::from_cols(gain * spread.x, gain * spread.y, gain * spread.z);
    }
}
