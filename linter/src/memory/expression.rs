//! The expressions of a linker script (GNU ld's manual, section 3.10).

use super::script::Script;
use super::tokens::{Failure, Tokens};

const DEEPEST: usize = 64;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A value, or why it has none. That matters only if it is used: `DEFINED(x) ? x : 0`.
pub(super) type Value = Result<u64, Failure>;

impl Script<'_> {
    pub(super) fn expression(&self, tokens: &mut Tokens, depth: usize) -> Result<Value, Failure> {
        let condition = self.binary(tokens, 0, depth)?;
        if !tokens.accept("?") {
            return Ok(condition);
        }
        let chosen = self.expression(tokens, depth + 1)?;
        tokens.expect(":")?;
        let other = self.expression(tokens, depth + 1)?;
        Ok(condition.and_then(|condition| if condition != 0 { chosen } else { other }))
    }

    fn binary(&self, tokens: &mut Tokens, level: usize, depth: usize) -> Result<Value, Failure> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand(tokens, depth);
        };
        let mut left = self.binary(tokens, level + 1, depth)?;
        while let Some(operator) = operators.iter().find(|own| tokens.accept(own)) {
            let right = self.binary(tokens, level + 1, depth)?;
            let undefined = || tokens.failure("this divides by zero".to_owned());
            left = left.and_then(|left| apply(operator, left, right?).ok_or_else(undefined));
        }
        Ok(left)
    }

    fn operand(&self, tokens: &mut Tokens, depth: usize) -> Result<Value, Failure> {
        if depth > DEEPEST {
            let message = format!("an expression may be nested {DEEPEST} deep at most");
            return Err(tokens.failure(message));
        }
        let word = tokens.take()?;
        let mut unary = |change: fn(u64) -> u64| Ok(self.operand(tokens, depth + 1)?.map(change));
        match word.as_str() {
            "+" => unary(|value| value),
            "-" => unary(u64::wrapping_neg),
            "~" => unary(|value| !value),
            "!" => unary(|value| u64::from(value == 0)),
            "(" => {
                let value = self.expression(tokens, depth + 1)?;
                tokens.expect(")").map(|()| value)
            }
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => number(&word)
                .map(Ok)
                .ok_or_else(|| tokens.failure(format!("`{word}` is not a number"))),
            _ if tokens.accept("(") => {
                let mut arguments = tokens.take_until(")")?;
                self.call(&word, &mut arguments, depth + 1)
            }
            _ => Ok(self
                .symbol(&word)
                .unwrap_or_else(|| Err(tokens.failure(format!("`{word}` is not defined"))))),
        }
    }

    fn call(&self, name: &str, arguments: &mut Tokens, depth: usize) -> Result<Value, Failure> {
        let name = name.to_uppercase();
        if let "DEFINED" | "ORIGIN" | "LENGTH" = name.as_str() {
            let word = arguments.take()?;
            let missing = || arguments.failure(format!("there is no region `{word}`"));
            return Ok(match name.as_str() {
                "DEFINED" => Ok(self.symbol(&word).is_some().into()),
                "ORIGIN" => self.region(&word).map(|own| own.origin).ok_or_else(missing),
                _ => self.region(&word).map(|own| own.length).ok_or_else(missing),
            });
        }
        let mut values = vec![self.expression(arguments, depth)?];
        while arguments.accept(",") {
            values.push(self.expression(arguments, depth)?);
        }
        let values: Result<Vec<_>, _> = values.into_iter().collect();
        Ok(values.and_then(|values| {
            match (name.as_str(), &values[..]) {
                ("ABSOLUTE", &[value]) => Some(value),
                ("MIN", &[a, b]) => Some(a.min(b)),
                ("MAX", &[a, b]) => Some(a.max(b)),
                ("ALIGN", &[value, to]) => value.checked_next_multiple_of(to.max(1)),
                _ => None,
            }
            .ok_or_else(|| arguments.failure(format!("only the linker can work out `{name}` here")))
        }))
    }
}

/// `None` for a division by zero.
fn apply(operator: &str, a: u64, b: u64) -> Option<u64> {
    Some(match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    })
}

fn number(word: &str) -> Option<u64> {
    let word = word.to_lowercase();
    let (word, unit) = match word.split_at_checked(word.len() - 1)? {
        (digits, "k") => (digits, 1 << 10),
        (digits, "m") => (digits, 1 << 20),
        _ => (word.as_str(), 1),
    };
    let (digits, radix) = match word.strip_prefix("0x").or(word.strip_suffix('h')) {
        Some(digits) => (digits, 16),
        None if word.starts_with('0') => (word, 8),
        None => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}
