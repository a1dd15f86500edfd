//! The application with each fault repaired.

#![no_std]
#![no_main]

#[path = "../application.rs"]
mod application;

const IS_FAULTY: bool = false;
