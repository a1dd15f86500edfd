//! The cores that firmware is built for, and the QEMU board that runs each.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub name: &'static str,
    /// Also names the memory map in `testdata/boards`.
    pub board: &'static str,
    pub rust_triple: &'static str,
    pub cpu: &'static str,
    pub fpu: Option<&'static str>,
}

impl Target {
    /// The flags by which GCC and Clang both select this core.
    pub(crate) fn c_flags(&self) -> Vec<String> {
        let mut flags = vec!["-mthumb".into(), format!("-mcpu={}", self.cpu)];
        match self.fpu {
            Some(fpu) => flags.extend(["-mfloat-abi=hard".into(), format!("-mfpu={fpu}")]),
            None => flags.push("-mfloat-abi=soft".into()),
        }
        flags
    }
}

pub(crate) const V6M: Target = Target {
    name: "v6m",
    board: "microbit",
    rust_triple: "thumbv6m-none-eabi",
    cpu: "cortex-m0",
    fpu: None,
};

pub(crate) const V7M: Target = Target {
    name: "v7m",
    board: "lm3s6965evb",
    rust_triple: "thumbv7m-none-eabi",
    cpu: "cortex-m3",
    fpu: None,
};

pub(crate) const V7M_ON_MPS2: Target = Target {
    board: "mps2-an385",
    ..V7M
};

pub(crate) const V7EM: Target = Target {
    name: "v7em",
    board: "mps2-an386",
    rust_triple: "thumbv7em-none-eabi",
    cpu: "cortex-m4",
    fpu: None,
};

pub(crate) const V7EM_FPU: Target = Target {
    name: "v7emf",
    board: "netduinoplus2",
    rust_triple: "thumbv7em-none-eabihf",
    fpu: Some("fpv4-sp-d16"),
    ..V7EM
};

/// QEMU has no Cortex-M23, but its Cortex-M33 runs the same code.
pub(crate) const V8M_BASE: Target = Target {
    name: "v8mbase",
    board: "mps2-an505",
    rust_triple: "thumbv8m.base-none-eabi",
    cpu: "cortex-m23",
    fpu: None,
};

pub(crate) const V8M_MAIN: Target = Target {
    name: "v8mmain",
    rust_triple: "thumbv8m.main-none-eabi",
    cpu: "cortex-m33",
    ..V8M_BASE
};

pub(crate) const V8M_MAIN_FPU: Target = Target {
    name: "v8mmainf",
    rust_triple: "thumbv8m.main-none-eabihf",
    fpu: Some("fpv5-sp-d16"),
    ..V8M_MAIN
};
