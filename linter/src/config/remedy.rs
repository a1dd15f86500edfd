//! The annotation that closes a gap.

use hopter_stack_analyzer::{Gap, GapKind};

/// The configuration that would close the gap, with a word in capitals where the user has to fill
/// in a value. `None` if the gap is an assumption that needs nothing more.
pub fn remedy(gap: &Gap) -> Option<String> {
    let name = toml::Value::from(gap.pattern.to_string());
    Some(match gap.kind {
        GapKind::Recursion(_) => format!("[[recursion]]\nfunction = {name}\ndepth = FRAMES"),
        GapKind::DynamicFrame | GapKind::StackSwitch => {
            format!("[[function]]\nname = {name}\nframe = BYTES")
        }
        GapKind::UnknownInstruction
        | GapKind::UnknownJump
        | GapKind::MissingCode
        | GapKind::TooComplex => {
            format!("[[function]]\nname = {name}\nstack = BYTES")
        }
        GapKind::OutsideCall(_) => format!("[[call]]\nin = {name}\nstack = BYTES"),
        GapKind::UnresolvedCall | GapKind::NoTarget => {
            format!("[[call]]\nin = {name}\ntargets = [FUNCTIONS]")
        }
        GapKind::UnknownHandler => "[[root]]\nname = FUNCTION\nkind = \"handler\"".to_owned(),
        _ => return None,
    })
}
