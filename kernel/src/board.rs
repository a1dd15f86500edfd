//! The board that a cargo feature selects.

#![allow(unsafe_code)]

use cortex_m::interrupt::InterruptNumber;

macro_rules! interrupts {
    ($($name:ident = $number:literal,)*) => {
        /// The board's interrupts, under the names that `#[handler]` takes.
        #[allow(missing_docs, non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Interrupt {
            $($name = $number,)*
        }

        // The linker script makes each of these `DefaultHandler` unless the application defines it.
        unsafe extern "C" {
            fn DefaultHandler();
            $(fn $name();)*
        }

        const COUNT: usize = 1 + *[$($number),*].last().unwrap();

        #[unsafe(export_name = "__hopter_interrupts")]
        #[unsafe(link_section = ".vector_table.board")]
        static VECTORS: [unsafe extern "C" fn(); COUNT] = {
            let mut vectors = [DefaultHandler as unsafe extern "C" fn(); COUNT];
            $(vectors[$number] = $name;)*
            vectors
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/interrupts.rs"));

// SAFETY: each variant has a number of its own, which never changes.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __interrupt_exists {
    ($name:ident) => {
        let _ = $crate::board::Interrupt::$name;
    };
}
