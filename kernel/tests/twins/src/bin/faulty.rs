//! The application with each fault.

#![no_std]
#![no_main]

#[path = "../application.rs"]
mod application;

const IS_FAULTY: bool = true;
