//! Section 6.3 of the paper: seven periodic tasks and three handlers fly a quadcopter.
//!
//! ```text
//! handler -> inertial --.                        commander
//! handler -> range -----+-> estimator -> stabilizer <-'  -> motors <- watchdog
//! handler -> flow ------'
//! ```
//!
//! An eighth task simulates the airframe and its sensors.

#![no_std]
#![no_main]

mod airframe;
mod commander;
mod estimator;
#[cfg(feature = "faults")]
mod faults;
mod kalman;
#[cfg(feature = "meter")]
mod meter;
mod sensors;
mod simulator;
mod stabilizer;
mod watchdog;

use hopter::sync::create_channel;
use hopter::task;

use sensors::{FLOW, INERTIAL, RANGE};

/// The tasks and handlers, in the order in which they are made to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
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
}

impl Part {
    /// Where a fault can be injected.
    fn may_fail(self) {
        #[cfg(feature = "faults")]
        faults::strike(self);
    }
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    let (readings, to_estimator) = create_channel();
    spawn(9, 1, simulator::run);
    for (sensor, priority) in [(&INERTIAL, 2), (&RANGE, 5), (&FLOW, 5)] {
        let readings = readings.clone();
        spawn(sensor.task as u8 + 2, priority, move || {
            sensor.run(&readings)
        });
    }
    spawn(5, 3, move || estimator::run(&to_estimator));
    spawn(6, 4, stabilizer::run);
    spawn(7, 6, commander::run);
    spawn(8, 1, watchdog::run);

    #[cfg(feature = "faults")]
    faults::inject_and_plot();
    #[cfg(feature = "meter")]
    meter::count_busy_instructions();
}

fn spawn(id: u8, priority: u8, entry: impl FnOnce() + Clone + Send + Sync + 'static) {
    let task = task::build()
        .set_id(id)
        .set_priority(priority)
        .set_stack_limit(1536)
        .set_entry(entry);
    #[cfg(feature = "restart")]
    task.spawn_restartable().unwrap();
    #[cfg(not(feature = "restart"))]
    task.spawn().unwrap();
}
