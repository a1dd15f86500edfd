//! Finds the one function that a user means.

use crate::functions::{Function, FunctionId};
use crate::image::code_address;
use crate::program::Program;
use crate::{LookupError, Pattern, names, shorten};

const MOST_SUGGESTIONS: usize = 5;
const MOST_CANDIDATES: usize = 20;

/// Tries the name as an address, a symbol, a demangled name, a shortened name and a pattern.
/// `others` are further names to suggest.
pub(super) fn function(
    program: &Program<'_>,
    name: &str,
    others: &[&str],
) -> Result<FunctionId, LookupError> {
    let address = name
        .strip_prefix("0x")
        .and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let address = address.or_else(|| {
        program
            .image
            .symbols
            .first_of(&[name])
            .filter(|_| is_unique_symbol(program, name))
    });
    if let Some(found) = address.and_then(|address| program.functions.at(code_address(address))) {
        return Ok(found);
    }
    let pattern = Pattern::new(name);
    let tests: [&dyn Fn(&Function) -> bool; 3] = [
        &|function| {
            function
                .names
                .iter()
                .any(|own| own.symbol == name || own.demangled == name)
        },
        &|function| function.matches(&pattern),
        &|function| function.any_name(|own| shorten(own) == name),
    ];
    let matches = tests
        .iter()
        .map(|test| program.functions.select(test))
        .find(|found| !found.is_empty());
    match matches.as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            let describe = |&id: &FunctionId| {
                format!(
                    "{:#010x}  {}",
                    program.functions[id].address(),
                    program.functions[id].name()
                )
            };
            Err(LookupError::Ambiguous {
                name: name.to_owned(),
                candidates: several.iter().take(MOST_CANDIDATES).map(describe).collect(),
            })
        }
        None => Err(LookupError::Missing {
            name: name.to_owned(),
            suggestions: suggestions(program, name, others),
        }),
    }
}

fn is_unique_symbol(program: &Program<'_>, name: &str) -> bool {
    program
        .functions
        .iter()
        .filter(|(_, function)| function.names.iter().any(|own| own.symbol == name))
        .count()
        <= 1
}

fn suggestions(program: &Program<'_>, name: &str, others: &[&str]) -> Vec<String> {
    let last_part = |name: &str| {
        names::plain(name)
            .rsplit("::")
            .next()
            .unwrap_or_default()
            .to_lowercase()
    };
    let wanted = last_part(name);
    let all = program
        .functions
        .iter()
        .flat_map(|(_, function)| &function.names)
        .map(|own| own.demangled.as_str());
    let distance = |candidate: &str| {
        let own = last_part(candidate);
        let typos = Some(strsim::osa_distance(&own, &wanted))
            .filter(|&typos| typos <= wanted.len().div_ceil(4));
        typos.or((wanted.len() > 2 && own.contains(&wanted)).then_some(own.len()))
    };
    let mut near: Vec<_> = others
        .iter()
        .copied()
        .chain(all)
        .filter_map(|own| Some((distance(own)?, own)))
        .collect();
    near.sort_unstable();
    near.dedup();
    near.into_iter()
        .take(MOST_SUGGESTIONS)
        .map(|(_, own)| own.to_owned())
        .collect()
}
