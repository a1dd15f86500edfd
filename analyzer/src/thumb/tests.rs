//! Holds the decoder against `llvm-objdump`: length, control flow, effect on SP, and results.

use std::path::Path;
use std::process::Command;

use super::*;

#[derive(Debug, PartialEq, Eq)]
enum Control {
    Next,
    Branch(u32),
    Call(u32),
    ComputedJump,
    ComputedCall,
    Stop,
}

#[derive(Debug, PartialEq, Eq)]
enum StackEffect {
    By(i32),
    Computed,
}

/// One line of the listing.
struct Listed<'a> {
    address: u32,
    bytes: Vec<u8>,
    /// Without `.w` and `.n`.
    mnemonic: &'a str,
    operands: &'a str,
}

impl<'a> Listed<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (address, rest) = line.split_once(": ")?;
        let mut columns = rest.split('\t');
        let halfwords = columns.next()?.split_whitespace();
        let halfword = |text: &str| {
            u16::from_str_radix(text, 16)
                .ok()
                .filter(|_| text.len() == 4)
        };
        let halfwords: Vec<_> = halfwords.map(halfword).collect::<Option<_>>()?;
        let mnemonic = columns
            .next()
            .filter(|text| !text.starts_with(['.', '<']))?;
        Some(Self {
            address: u32::from_str_radix(address.trim(), 16).ok()?,
            bytes: halfwords.into_iter().flat_map(u16::to_le_bytes).collect(),
            mnemonic: mnemonic.trim_end_matches(".w").trim_end_matches(".n"),
            operands: columns
                .next()
                .unwrap_or_default()
                .split(['@', '<'])
                .next()?
                .trim(),
        })
    }

    /// Whether the mnemonic is one of `stems`, with or without a condition.
    fn is(&self, stems: &[&str]) -> bool {
        const CONDITIONS: &str = " eq ne hs lo mi pl vs vc hi ls ge lt gt le al";
        let is_condition = |rest: &str| CONDITIONS.split(' ').any(|condition| condition == rest);
        stems
            .iter()
            .any(|stem| self.mnemonic.strip_prefix(stem).is_some_and(is_condition))
    }

    fn starts(&self, prefixes: &[&str]) -> bool {
        prefixes
            .iter()
            .any(|prefix| self.mnemonic.starts_with(prefix))
    }

    fn list(&self) -> Vec<&str> {
        let list = self
            .operands
            .split_once('{')
            .map_or("", |(_, list)| list.trim_end_matches('}'));
        list.split(", ").filter(|name| !name.is_empty()).collect()
    }

    /// The core registers that it loads or computes.
    fn results(&self) -> Vec<Reg> {
        let reads_only = [
            "st", "vst", "vld", "push", "cmp", "cmn", "tst", "teq", "cb", "bx", "blx", "mcr",
            "ldc", "vl", "fld", "fst",
        ];
        let count = match () {
            () if self.starts(&["strex", "stlex"]) => 1,
            () if self.starts(&reads_only) => 0,
            () if self.starts(&["ldm", "pop"]) => {
                return self.list().into_iter().filter_map(register).collect();
            }
            () if self.starts(&[
                "ldrd", "umull", "smull", "umlal", "smlal", "umaal", "smlsld", "vmov",
            ]) =>
            {
                2
            }
            () => 1,
        };
        self.operands
            .split(", ")
            .take(count)
            .map_while(register)
            .collect()
    }

    fn control(&self) -> Control {
        let target = || {
            number(self.operands.rsplit(' ').next().unwrap())
                .unwrap()
                .cast_unsigned()
        };
        match () {
            () if self.is(&["b", "cbz", "cbnz"]) => Control::Branch(target()),
            () if self.is(&["bl"]) => Control::Call(target()),
            () if self.is(&["blx", "blxns"]) => Control::ComputedCall,
            () if self.is(&["bx", "bxns", "tbb", "tbh"]) || self.results().contains(&PC) => {
                Control::ComputedJump
            }
            () if self.is(&["udf", "trap", "__brkdiv0"]) => Control::Stop,
            () => Control::Next,
        }
    }

    fn stack_effect(&self) -> StackEffect {
        let size = |name: &&str| if name.starts_with('d') { 8 } else { 4 };
        let bytes = self.list().iter().map(size).sum::<i32>();
        let immediate = self
            .operands
            .rsplit_once('#')
            .and_then(|(_, text)| number(text.trim_end_matches("]!")));
        let adjusts = self.operands.starts_with("sp, #") || self.operands.starts_with("sp, sp, #");
        let writes_back = self.operands.contains("[sp")
            && (self.operands.ends_with('!') || self.operands.contains("], #"));
        StackEffect::By(match () {
            () if adjusts && self.is(&["add", "addw", "adds"]) => immediate.unwrap(),
            () if adjusts && self.is(&["sub", "subw", "subs"]) => immediate.unwrap().wrapping_neg(),
            () if self.results().contains(&SP)
                || self.is(&["msr"]) && self.operands.starts_with("msp,") =>
            {
                return StackEffect::Computed;
            }
            () if self.starts(&["push", "vpush"]) => -bytes,
            () if self.starts(&["pop", "vpop"]) => bytes,
            () if self.operands.starts_with("sp!") => {
                if self.mnemonic.contains("db") {
                    -bytes
                } else {
                    bytes
                }
            }
            () if writes_back => immediate.unwrap_or(0),
            () => 0,
        })
    }
}

fn number(text: &str) -> Option<i32> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    let value = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| i64::from_str_radix(hex, 16));
    Some((sign * value.ok()?) as i32)
}

fn register(name: &str) -> Option<Reg> {
    let named = [("sp", SP), ("lr", LR), ("pc", PC)]
        .iter()
        .find(|(own, _)| *own == name)
        .map(|named| named.1);
    named.or_else(|| name.strip_prefix('r')?.parse().ok())
}

fn our_results(op: Op) -> u16 {
    match op {
        Op::Move(to, _)
        | Op::MoveTop(to, _)
        | Op::Address(to, _)
        | Op::Compute(_, to, ..)
        | Op::MultiplyAdd(to, ..)
        | Op::StoreExclusive(_, to) => 1 << to,
        Op::Load(access) => 1 << access.register | access.second.map_or(0, |second| 1 << second),
        Op::Clobber(mask)
        | Op::LoadBlock(Block {
            registers: mask, ..
        }) => mask,
        _ => 0,
    }
}

fn our_control(op: Op) -> Control {
    match op {
        Op::Branch { target, .. } => Control::Branch(target),
        Op::Call(target) => Control::Call(target),
        Op::CallRegister(_) => Control::ComputedCall,
        Op::BranchRegister(_) | Op::TableBranch { .. } => Control::ComputedJump,
        Op::Trap => Control::Stop,
        _ if our_results(op) >> PC == 1 => Control::ComputedJump,
        _ => Control::Next,
    }
}

fn our_stack_effect(op: Op) -> StackEffect {
    use Operand::{Immediate, Register};
    StackEffect::By(match op {
        Op::Compute(
            kind @ (Arithmetic::Add | Arithmetic::Subtract),
            SP,
            Register(SP),
            Immediate(by),
        ) => kind.apply(0, by).cast_signed(),
        Op::WriteSpecial(SYSM_MSP, _) => return StackEffect::Computed,
        _ if our_results(op) >> SP & 1 == 1 => return StackEffect::Computed,
        Op::LoadBlock(block) | Op::StoreBlock(block) if block.base == SP => block.writeback,
        Op::Load(access) | Op::Store(access)
            if access.base == SP && access.indexing != Indexing::Offset =>
        {
            match access.offset {
                Immediate(by) => by.cast_signed(),
                _ => return StackEffect::Computed,
            }
        }
        _ => 0,
    })
}

/// Compares every instruction of the file that `is_wanted`, and returns how many that were.
fn compare(file: &Path, is_wanted: impl Fn(&Listed<'_>, Op) -> bool) -> usize {
    let mut objdump = Command::new(testkit::llvm_tool("llvm-objdump"));
    objdump
        .args([
            "-d",
            "--triple=thumbv8m.main",
            "--mattr=+dsp,+fp-armv8d16,+8msecext",
        ])
        .arg(file);
    let listing = String::from_utf8(objdump.output().unwrap().stdout).unwrap();
    let (mut count, mut faults) = (0, Vec::new());
    for (line, listed) in listing
        .lines()
        .filter_map(|line| Some((line, Listed::parse(line)?)))
    {
        let ours = decode(&[&listed.bytes[..], &[0; 2]].concat(), listed.address).unwrap();
        if !is_wanted(&listed, ours.op) {
            continue;
        }
        count += 1;
        let agrees = ours.op != Op::Unknown
            && ours.length as usize == listed.bytes.len()
            && our_control(ours.op) == listed.control()
            && our_stack_effect(ours.op) == listed.stack_effect()
            && listed
                .results()
                .iter()
                .all(|result| our_results(ours.op) >> result & 1 == 1);
        faults.extend((!agrees).then(|| format!("{line}  <>  {:?}", ours.op)));
    }
    assert!(
        faults.is_empty(),
        "{}: {} differ:\n{}",
        file.display(),
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
    count
}

#[test]
fn every_instruction_of_the_test_firmware_agrees_with_llvm() {
    // The original Hopter compiler leaves data between its instructions unmarked.
    let images = testkit::all_images()
        .iter()
        .filter(|image| !image.name().contains("hopter"));
    let count: usize = images.map(|image| compare(image.elf(), |_, _| true)).sum();
    println!("{count} instructions agree");
    assert!(count > 100_000);
}

/// Assembles raw encodings. Padding follows each, which ends any IT block and any misreading.
fn compare_encodings(
    encodings: impl Iterator<Item = u32>,
    is_wanted: impl Fn(&Listed<'_>, Op) -> bool,
) -> usize {
    let line = |encoding| {
        format!(
            ".inst.{} {encoding:#x}\n.inst.n 0x46c0\n",
            if encoding > 0xFFFF { 'w' } else { 'n' }
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let (source, object) = (folder.path().join("all.s"), folder.path().join("all.o"));
    std::fs::write(
        &source,
        [
            ".syntax unified\n.thumb\n".to_owned(),
            encodings.map(line).collect(),
        ]
        .concat(),
    )
    .unwrap();
    let assembled = Command::new("arm-none-eabi-as")
        .arg("-mcpu=cortex-m33")
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .status();
    assert!(assembled.unwrap().success());
    compare(&object, |listed, op| {
        listed.bytes != [0xC0, 0x46] && is_wanted(listed, op)
    })
}

#[test]
fn every_16_bit_encoding_agrees_with_llvm() {
    // LLVM also lists some that no M-profile core has. Giving up on those is safe.
    let count = compare_encodings(0..0xE800, |listed, op| {
        op != Op::Unknown || !listed.starts(&["hlt", "set", "cps"])
    });
    assert!(count > 55_000);
}

#[test]
fn sampled_32_bit_encodings_agree_with_llvm_or_are_unknown() {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let words = std::iter::successors(Some(1), next).map(|word| word ^ word >> 15 | 0xE000_0000);
    // Every other one has SP as its base or first operand, since those matter most.
    let encodings = words.enumerate().map(|(index, word)| {
        if index % 2 == 0 {
            word
        } else {
            word & !0xF_0000 | 0xD_0000
        }
    });
    // A coprocessor other than the FPU moves the base register in ways that are not decoded.
    let is_wanted = |listed: &Listed<'_>, op| {
        // ARMv8.1-M gave these unpredictable uses of PC a new meaning.
        let is_reassigned =
            listed.starts(&["orrs", "smmla", "ldm"]) && listed.operands.starts_with("pc,");
        op != Op::Unknown
            && !is_reassigned
            && !listed.starts(&["ldc", "stc", "mrrc", "mrc", "fldm", "fstm"])
    };
    let count = compare_encodings(
        encodings.filter(|word| word >> 27 != 0b11100).take(150_000),
        is_wanted,
    );
    assert!(count > 50_000);
}
