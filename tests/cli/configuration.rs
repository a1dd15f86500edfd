//! Where the configuration is found, the forms that it may be saved in, and its errors.

use crate::project::{Project, assert_mentions};

const SOURCE: &str = "KEEP void walk(int n) { HOLD(32); if (n) walk(n - 1); }";
const CLEAN: &str = "# A tree\n[[recursion]]\nfunction = \"walk\"\ndepth = 5\n";

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let project = Project::from_c(SOURCE);
    let expected = project.configure(CLEAN).bytes("walk", "assumed");
    let utf16 = "\u{FEFF}"
        .encode_utf16()
        .chain(CLEAN.encode_utf16())
        .flat_map(u16::to_le_bytes);
    for bytes in [
        CLEAN.replace('\n', "\r\n").into_bytes(),
        format!("\u{FEFF}{CLEAN}").into_bytes(),
        CLEAN
            .replace("recursion", "Recursion")
            .replace("depth", "DEPTH")
            .into_bytes(),
        CLEAN.replace("\"walk\"", "' walk '").trim_end().into(),
        utf16.collect(),
    ] {
        project.write("hopter-stack.toml", &bytes);
        assert_eq!(
            project.bytes("walk", "assumed"),
            expected,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn it_may_be_in_the_manifest_or_above_or_named() {
    let project = Project::from_c(SOURCE);
    let status = |folder: &str, more: &[&str]| {
        let mut command =
            project.command(&["why", "walk", project.path("app.elf").to_str().unwrap()]);
        let output = command
            .args(more)
            .current_dir(project.path(folder))
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    project.write("src/other.toml", CLEAN);
    assert_mentions(&status("src", &[]), &["(unbounded)"]);
    assert_mentions(&status("src", &["--config", "other.toml"]), &["(assumed)"]);
    project.write(
        "Cargo.toml",
        "[package]\nname = 'app'\n".to_owned()
            + &CLEAN.replace("[[", "[[package.metadata.hopter-stack."),
    );
    assert_mentions(&status("src", &[]), &["(assumed)", "Cargo.toml:4"]);
    assert_mentions(
        &project.configure(CLEAN).refusal(&["analyze", "app.elf"]),
        &["keep one of the two"],
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let project = Project::from_c(SOURCE);
    for (text, expected) in [
        (
            CLEAN.replace("depth", "detph"),
            &[":4:", "did you mean `depth`"][..],
        ),
        (CLEAN.replace('5', "0"), &[":2:", "from 1 to 10000"]),
        (CLEAN.replace('5', "FRAMES"), &[":4:"]),
        (
            "[[root]]\nname = 'walk'\nlimit = '2 words'".to_owned(),
            &[":3:", "2 KiB"],
        ),
        (
            "[[function]]\nname = 'walk'".to_owned(),
            &[":1:", "`stack`", "`frame`"],
        ),
    ] {
        let message = project.configure(&text).refusal(&["analyze", "app.elf"]);
        assert_mentions(&message, &["hopter-stack.toml"]);
        assert_mentions(&message, expected);
    }
    assert_mentions(
        &project.refusal(&["analyze", "app.elf", "--config", "gone.toml"]),
        &["gone.toml"],
    );
}
