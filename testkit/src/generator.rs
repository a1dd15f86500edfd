//! Random Rust programs: call graphs of direct calls, pointers, trait objects, closures and drops.
//!
//! Functions lie in layers and call only into lower ones, so every program has a bound. Each
//! layer has its own argument type and traits, so its types alone prove as much.

use fastrand::Rng;

const LAYERS: usize = 5;
const FUNCTIONS_PER_LAYER: usize = 5;

/// The source of the program for `seed`, with its `//@` expectations.
pub(crate) fn program(seed: u64) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        items: Vec::new(),
    };
    for layer in 0..LAYERS {
        generator.layer(layer);
    }
    let entries: Vec<_> = (0..FUNCTIONS_PER_LAYER)
        .map(|index| generator.entry(index))
        .collect();
    format!(
        "#![no_std]\n#![no_main]\n#![allow(unused)]\n\n\
         use core::{{hint::black_box, mem::ManuallyDrop}};\nuse harness::holding;\n\n\
         harness::fail_on_panic!();\nharness::measure!({});\n\n{}\n",
        entries.join(", "),
        generator.items.join("\n\n"),
    )
}

struct Generator {
    random: Rng,
    items: Vec<String>,
}

impl Generator {
    fn entry(&mut self, index: usize) -> String {
        let (name, top) = (format!("entry_{index}"), LAYERS - 1);
        self.items.push(format!(
            "//@ entry {name} finite indirect\n#[unsafe(no_mangle)]\n\
             extern \"C\" fn {name}() {{ holding::<8, _>(|| f{top}_{index}(Arg{top}(black_box(7)))); }}"
        ));
        name
    }

    fn layer(&mut self, layer: usize) {
        self.items.push(format!(
            "struct Arg{layer}(u32);\n\
             trait Left{layer} {{ fn first(&self, x: u32) -> u32; fn second(&self, x: u32) -> u32; }}\n\
             trait Right{layer} {{ fn first(&self, x: u32) -> u32; fn second(&self, x: u32) -> u32; }}\n\
             trait Owned{layer} {{}}"
        ));
        for index in 0..FUNCTIONS_PER_LAYER {
            let mut body = String::from("    let mut x = arg.0;\n");
            let statements = if layer == 0 {
                0
            } else {
                self.random.usize(1..=3)
            };
            for _ in 0..statements {
                body += &format!("    {}\n", self.statement(layer));
            }
            let (inline, result) = (self.inline(), self.result(layer));
            self.items.push(format!(
                "{inline}fn f{layer}_{index}(arg: Arg{layer}) -> u32 {{\n{body}    {result}\n}}"
            ));
        }
    }

    /// A function's last expression, which may be a tail call.
    fn result(&mut self, layer: usize) -> String {
        let value = if layer == 0 {
            "x ^ 1".into()
        } else {
            self.call(layer)
        };
        match self.random.u8(0..4) {
            0 => value,
            _ => format!("holding::<{}, _>(|| {value})", self.frame()),
        }
    }

    fn statement(&mut self, layer: usize) -> String {
        match self.random.u8(0..10) {
            0 => format!("x ^= {};", self.call(layer)),
            1 => format!(
                "if black_box({}) {{ return {}; }}",
                self.random.bool(),
                self.call(layer)
            ),
            2 => self.switch(layer),
            3 => self.pointer_table(layer),
            4 => self.pointer_in_static(layer),
            5 | 6 => self.trait_object(layer),
            7 => self.closure(layer),
            8 => format!("let _guard = {}(x);", self.guard(layer)),
            _ => format!(
                "unsafe {{ ManuallyDrop::drop(black_box::<&mut ManuallyDrop<dyn Owned{layer}>>(\
                 &mut ManuallyDrop::new({}(x)))) }};",
                self.guard(layer)
            ),
        }
    }

    fn switch(&mut self, layer: usize) -> String {
        let arms: String = (0..5)
            .map(|arm| format!("{arm} => {}, ", self.call(layer)))
            .collect();
        let taken = self.random.u8(0..5);
        format!("x ^= match black_box({taken}_u8) {{ {arms}_ => 0 }};")
    }

    fn pointer_table(&mut self, layer: usize) -> String {
        let (table, below) = (self.fresh("TABLE"), layer - 1);
        let [a, b, c] = [(); 3].map(|()| self.function(below));
        self.items.push(format!(
            "static {table}: [fn(Arg{below}) -> u32; 3] = [{a}, {b}, {c}];"
        ));
        format!("for at in 0..black_box(3) {{ x ^= {table}[at](Arg{below}(x)); }}")
    }

    fn pointer_in_static(&mut self, layer: usize) -> String {
        let (hook, below) = (self.fresh("HOOK"), layer - 1);
        let [first, later] = [(); 2].map(|()| self.function(below));
        self.items.push(format!(
            "static mut {hook}: fn(Arg{below}) -> u32 = {first};"
        ));
        let replace = self.random.bool();
        format!(
            "unsafe {{ if black_box({replace}) {{ {hook} = {later}; }} x ^= {hook}(Arg{below}(x)); }}"
        )
    }

    fn trait_object(&mut self, layer: usize) -> String {
        let side = if self.random.bool() { "Left" } else { "Right" };
        let objects = [(); 2].map(|()| {
            let name = self.fresh("Object");
            let [first, second] = [(); 2].map(|()| self.result(layer));
            self.items.push(format!(
                "struct {name};\nimpl {side}{layer} for {name} {{\n    \
                 fn first(&self, x: u32) -> u32 {{ {first} }}\n    \
                 fn second(&self, x: u32) -> u32 {{ {second} }}\n}}"
            ));
            format!("&{name}")
        });
        let method = if self.random.bool() {
            "first"
        } else {
            "second"
        };
        format!(
            "for object in black_box::<[&dyn {side}{layer}; 2]>([{}]) {{ x ^= object.{method}(x); }}",
            objects.join(", ")
        )
    }

    fn closure(&mut self, layer: usize) -> String {
        let (body, below) = (self.result(layer), layer - 1);
        let (borrow, kind) = if self.random.bool() {
            ("&", "Fn")
        } else {
            ("&mut ", "FnMut")
        };
        format!(
            "x = black_box::<{borrow}dyn {kind}(Arg{below}) -> u32>(\
             {borrow}|arg: Arg{below}| arg.0 ^ {body})(Arg{below}(3));"
        )
    }

    /// Defines a type whose drop handler calls into a lower layer, and gives its name.
    fn guard(&mut self, layer: usize) -> String {
        let (name, inline, body) = (self.fresh("Guard"), self.inline(), self.result(layer));
        let alignment = if self.random.u8(0..4) == 0 { 64 } else { 4 };
        self.items.push(format!(
            "#[repr(align({alignment}))]\nstruct {name}(u32);\nimpl Owned{layer} for {name} {{}}\n\
             impl Drop for {name} {{\n    \
             {inline}fn drop(&mut self) {{ let x = self.0; black_box({body}); }}\n}}"
        ));
        name
    }

    /// A direct call from `layer`, usually to the one just below it.
    fn call(&mut self, layer: usize) -> String {
        let below = self.random.usize(0..layer).max(self.random.usize(0..layer));
        format!("{}(Arg{below}(x))", self.function(below))
    }

    fn function(&mut self, layer: usize) -> String {
        format!("f{layer}_{}", self.random.usize(0..FUNCTIONS_PER_LAYER))
    }

    /// Mostly small, and never so large that a path outgrows the smallest board's RAM.
    fn frame(&mut self) -> usize {
        let largest = if self.random.u8(0..8) == 0 { 1100 } else { 160 };
        self.random.usize(1..=largest)
    }

    fn inline(&mut self) -> &'static str {
        ["", "#[inline] ", "#[inline(never)] ", "#[inline(never)] "][self.random.usize(0..4)]
    }

    /// A name for the next item.
    fn fresh(&self, stem: &str) -> String {
        format!("{stem}{}", self.items.len())
    }
}
