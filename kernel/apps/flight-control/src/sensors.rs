//! The three sensors. Each raises an interrupt when it has a sample. The handler wakes the
//! sensor's task, which reads the sample and passes it to the estimator.

use core::sync::atomic::{AtomicI16, Ordering::Relaxed};

use glam::{Vec2, Vec3, Vec3Swizzles};
use hopter::board::Interrupt;
use hopter::config::IRQ_NORMAL_PRIORITY;
use hopter::interrupt::declare::handler;
use hopter::sync::{Mailbox, Producer};

use crate::{Part, watchdog};

/// A register counts thousandths of the SI unit.
const COUNTS_PER_UNIT: f32 = 1000.0;

pub(crate) const QUEUE: usize = 8;

pub(crate) enum Reading {
    Inertial { rates: Vec3, felt: Vec3 },
    Height(f32),
    GroundSpeed(Vec2),
}

pub(crate) struct Sensor {
    pub(crate) task: Part,
    interrupt: Interrupt,
    registers: [[AtomicI16; 3]; 2],
    sampled: Mailbox,
}

pub(crate) static INERTIAL: Sensor = Sensor::new(Part::Inertial, Interrupt::EXTI0);
pub(crate) static RANGE: Sensor = Sensor::new(Part::Range, Interrupt::EXTI1);
pub(crate) static FLOW: Sensor = Sensor::new(Part::Flow, Interrupt::EXTI2);

impl Sensor {
    const fn new(task: Part, interrupt: Interrupt) -> Self {
        let registers = [const { [const { AtomicI16::new(0) }; 3] }; 2];
        Self {
            task,
            interrupt,
            registers,
            sampled: Mailbox::new(),
        }
    }

    /// The device's side, which the simulator plays.
    pub(crate) fn sense(&self, values: [Vec3; 2]) {
        for (registers, vector) in self.registers.iter().zip(values) {
            for (register, value) in registers.iter().zip(vector.to_array()) {
                register.store((value * COUNTS_PER_UNIT) as i16, Relaxed);
            }
        }
        hopter_support::raise(self.interrupt);
    }

    pub(crate) fn run(&self, estimator: &Producer<Reading, QUEUE>) {
        hopter_support::enable(self.interrupt, IRQ_NORMAL_PRIORITY);
        loop {
            self.sampled.wait();
            self.task.may_fail();
            estimator.produce(match self.task {
                Part::Range => Reading::Height(self.vector(0).z),
                Part::Flow => Reading::GroundSpeed(self.vector(0).xy()),
                _ => Reading::Inertial {
                    rates: self.vector(0),
                    felt: self.vector(1),
                },
            });
            watchdog::feed(self.task);
        }
    }

    fn vector(&self, index: usize) -> Vec3 {
        let [x, y, z] = &self.registers[index];
        Vec3::new(
            x.load(Relaxed).into(),
            y.load(Relaxed).into(),
            z.load(Relaxed).into(),
        ) / COUNTS_PER_UNIT
    }
}

#[handler(EXTI0)]
fn inertial_sampled() {
    Part::InertialHandler.may_fail();
    INERTIAL.sampled.notify_allow_isr();
}

#[handler(EXTI1)]
fn range_sampled() {
    Part::RangeHandler.may_fail();
    RANGE.sampled.notify_allow_isr();
}

#[handler(EXTI2)]
fn flow_sampled() {
    Part::FlowHandler.may_fail();
    FLOW.sampled.notify_allow_isr();
}
