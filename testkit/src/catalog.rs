//! Which program is built in which ways.

use std::sync::LazyLock;

use crate::{
    build::{
        c::{self, Compiler, Runtime},
        rust,
    },
    image::{Image, Recipe},
    target::*,
};

/// Every test image. Listing them builds nothing.
pub fn all_images() -> &'static [Image] {
    static IMAGES: LazyLock<Vec<Image>> =
        LazyLock::new(|| c_images().chain(rust_images()).collect());
    &IMAGES
}

/// The image named `PROGRAM-VARIANT`.
pub fn image(name: &str) -> &'static Image {
    let found = all_images().iter().find(|image| image.name() == name);
    found.unwrap_or_else(|| {
        let names: Vec<_> = all_images().iter().map(Image::name).collect();
        panic!("there is no image `{name}`, only {names:#?}")
    })
}

/// Firmware that does not measure itself, for the tests of `measure`: `endless`, `heap` or
/// `overflow`. It is not among [`all_images`].
pub fn unprobed_image(name: &str) -> Image {
    let program = match name {
        "endless" => program("endless", "unprobed/endless.c"),
        "heap" => program("heap", "unprobed/heap.c"),
        "overflow" => program("overflow", "unprobed/overflow.c"),
        _ => panic!("there is no unprobed image `{name}`"),
    };
    Image::new(Recipe::C(program, gcc(V7EM_FPU, '2')))
}

/// FreeRTOS with a handler that makes a call for tasks. It is not among [`all_images`].
pub fn freertos_handlers() -> Image {
    let program = c::Program {
        runtime: Runtime::FreeRtos,
        ..program("handlers", "freertos/handlers.c")
    };
    Image::new(Recipe::C(program, gcc(V7M, '2')))
}

/// Firmware for the tests of `flash`: `causes`, from either assembler, or `names`.
pub fn flash_image(name: &str) -> Image {
    let causes = c::Program {
        runtime: Runtime::None,
        ..program("causes", "flash/causes.S")
    };
    Image::new(match name {
        "causes-gcc" => Recipe::C(causes, gcc(V7M, '0')),
        "causes-clang" => Recipe::C(causes, clang(V7EM_FPU, '0')),
        "names" => Recipe::C(program("names", "flash/names.c"), gcc(V7M, '1')),
        _ => panic!("there is no image `{name}` for flash"),
    })
}

/// The ELF file of a package that has one source file and depends on the harness alone.
pub fn rust_elf(package: &str, source: &str, variant: &str) -> std::path::PathBuf {
    let variant = RUST_VARIANTS.iter().find(|own| own.name == variant);
    let variant = variant.expect("the variant is in the catalog");
    crate::or_panic(package, variant.elf_from_source(package, source))
}

/// A random program, built in one of the ways that the other Rust images are.
pub fn generated_image(seed: u64) -> Image {
    let variant = &RUST_VARIANTS[(seed % RUST_VARIANTS.len() as u64) as usize];
    Image::new(Recipe::Generated { seed, variant })
}

const fn binary(package: &'static str, binary: &'static str) -> rust::Program {
    rust::Program { package, binary }
}

const fn package(name: &'static str) -> rust::Program {
    binary(name, name)
}

const LANGUAGE: &[rust::Program] = &[
    binary("programs", "frames"),
    binary("programs", "drops"),
    binary("programs", "dispatch"),
    binary("programs", "formatting"),
    binary("programs", "collections"),
    binary("programs", "hidden"),
];
const ANY_CORE: &[rust::Program] = &[package("defmt-frames"), package("embassy")];
const RTIC: &[rust::Program] = &[package("rtic1"), package("weather-station")];

const LEGACY_MANGLING: &str = "-Csymbol-mangling-version=legacy";
const V0_MANGLING: &str = "-Csymbol-mangling-version=v0";

/// Each costs a build of `core`, so a few variants have to differ in everything at once.
static RUST_VARIANTS: [rust::Variant; 5] = [
    rust::Variant {
        name: "v7emf-o3-lto",
        target: V7EM_FPU,
        profile: &[],
        rustflags: &[LEGACY_MANGLING],
        programs: &[LANGUAGE, ANY_CORE, RTIC],
    },
    rust::Variant {
        name: "v7m-oz-lto",
        target: V7M,
        profile: &["opt-level='z'"],
        rustflags: &[V0_MANGLING],
        programs: &[LANGUAGE, ANY_CORE, RTIC],
    },
    rust::Variant {
        name: "v6m-os-gnuld",
        target: V6M,
        profile: &["opt-level='s'", "lto=false"],
        rustflags: &[LEGACY_MANGLING, "-Clinker=arm-none-eabi-ld"],
        programs: &[LANGUAGE, ANY_CORE, &[package("rtic1")]],
    },
    rust::Variant {
        name: "v8mbase-o2-thin",
        target: V8M_BASE,
        profile: &["opt-level=2", "lto='thin'", "codegen-units=16"],
        rustflags: &[V0_MANGLING],
        programs: &[LANGUAGE],
    },
    // A debug build. Its standard library is optimised, as rustup's is.
    rust::Variant {
        name: "v8mmainf-o0",
        target: V8M_MAIN_FPU,
        profile: &[
            "opt-level=0",
            "lto=false",
            "debug-assertions=true",
            "overflow-checks=true",
            "package.core.opt-level=3",
            "package.core.debug-assertions=false",
            "package.core.overflow-checks=false",
            "package.compiler_builtins.opt-level=3",
        ],
        rustflags: &[LEGACY_MANGLING],
        programs: &[LANGUAGE, ANY_CORE, RTIC],
    },
];

fn rust_images() -> impl Iterator<Item = Image> {
    let image = |program, variant, dwarf| {
        Image::new(Recipe::Rust {
            program,
            variant,
            dwarf,
        })
    };
    let whole = RUST_VARIANTS.iter().flat_map(move |variant| {
        variant
            .programs()
            .map(move |program| image(program, variant, true))
    });
    whole.chain(
        LANGUAGE
            .iter()
            .map(move |program| image(program, &RUST_VARIANTS[0], false)),
    )
}

fn program(name: &'static str, source: &'static str) -> c::Program {
    c::Program {
        name,
        source,
        runtime: Runtime::Startup,
    }
}

fn gcc(target: Target, level: char) -> c::Variant {
    c::Variant {
        compiler: Compiler::Gcc,
        target,
        level,
        lto: false,
        dwarf: Some(5),
    }
}

fn clang(target: Target, level: char) -> c::Variant {
    c::Variant {
        compiler: Compiler::Clang,
        ..gcc(target, level)
    }
}

fn c_images() -> impl Iterator<Item = Image> {
    let lto = |variant| c::Variant {
        lto: true,
        ..variant
    };
    let dwarf = |dwarf, variant| c::Variant { dwarf, ..variant };
    let with = |runtime, program| c::Program { runtime, ..program };

    let few = [
        gcc(V6M, 's'),
        dwarf(Some(2), gcc(V7M, '0')),
        gcc(V7EM_FPU, '2'),
        clang(V7M_ON_MPS2, 'z'),
        dwarf(Some(4), clang(V6M, '2')),
    ];
    let more = [
        dwarf(Some(3), gcc(V6M, '2')),
        dwarf(None, gcc(V7EM, '1')),
        gcc(V8M_BASE, 'g'),
        lto(gcc(V8M_MAIN_FPU, '3')),
        clang(V7EM_FPU, '0'),
        clang(V8M_BASE, 's'),
        lto(clang(V8M_MAIN, 'z')),
        clang(V8M_MAIN_FPU, '3'),
    ];
    let many = [&few[..], &more].concat();
    let assemblers = |gnu, llvm| vec![gcc(gnu, '0'), clang(llvm, '0')];

    [
        (program("c-frames", "c/frames.c"), many.clone()),
        (program("c-unbounded", "c/unbounded.c"), many.clone()),
        (program("c-callbacks", "c/callbacks.c"), many.clone()),
        (program("c-aliasing", "c/aliasing.c"), many.clone()),
        (program("c-tables", "c/tables.c"), many.clone()),
        (program("c-casts", "c/casts.c"), many.clone()),
        (program("c-in-ram", "c/in_ram.c"), few.into()),
        (program("c-classes", "c/classes.cpp"), many.clone()),
        (program("c-newlib", "c/newlib.c"), few.into()),
        (program("c-interrupts", "c/interrupts.c"), many),
        (
            with(
                Runtime::FreeRtos,
                program("freertos", "freertos/thermostat.c"),
            ),
            few[..4].into(),
        ),
        (program("asm-thumb1", "asm/thumb1.S"), assemblers(V6M, V6M)),
        (
            program("asm-thumb2", "asm/thumb2.S"),
            assemblers(V7EM_FPU, V8M_MAIN_FPU),
        ),
        (
            with(Runtime::None, program("asm-hopter", "asm/hopter.S")),
            assemblers(V6M, V7M),
        ),
    ]
    .into_iter()
    .flat_map(|(program, variants)| {
        variants
            .into_iter()
            .map(move |variant| Image::new(Recipe::C(program, variant)))
    })
}
