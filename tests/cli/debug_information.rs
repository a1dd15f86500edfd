//! DWARF gives the same answer in each of its forms. Where it cannot be used, the tool says why.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::project::{Project, assert_mentions};

/// Only DWARF shows the inlined `relay`, and that `hook` cannot lead to `heavy`.
const SOURCE: &str = "
    struct event { int kind; };
    KEEP static void light(struct event *event) { HOLD(16); }
    KEEP static int heavy(long long a, long long b) { HOLD(900); return 0; }
    struct driver { int state; void (*hook)(struct event *); int (*other)(long long, long long); };
    struct driver driver = {0, light, heavy}, *volatile current;
    static inline void relay(struct driver *own) {
        own->hook(0);
    }
    KEEP void poll(void) { current = &driver; relay(current); }
    VECTORS(poll, light)";

/// What `why` says, but for the folder of the source.
fn answer(project: &Project, more: &[&str]) -> Value {
    let run = project.run(&[&["why", "poll", "app.elf", "--format", "json"], more].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    let text = run.stdout.replace(project.path("").to_str().unwrap(), "");
    serde_json::from_str::<Value>(&text).unwrap()["root"].take()
}

fn full_answer() -> Value {
    let root = answer(&Project::from_c(SOURCE), &[]);
    assert!(root["stack"]["bytes"].as_u64().unwrap() < 100, "{root}");
    assert_mentions(&root.to_string(), &["relay", "app.c"]);
    root
}

#[test]
fn every_version_and_compression_reads_alike() {
    let expected = full_answer();
    for version in ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5"] {
        let project = Project::from_c_with(SOURCE, &[version]);
        assert_eq!(answer(&project, &[]), expected, "{version}");
    }
    for method in ["zlib", "zlib-gnu", "zstd"] {
        let project = Project::from_c(SOURCE);
        let size = || fs::metadata(project.path("app.elf")).unwrap().len();
        let (before, flag) = (size(), format!("--compress-debug-sections={method}"));
        if method == "zstd" {
            let mut objcopy = Command::new(testkit::llvm_tool("llvm-objcopy"));
            project.must_run(objcopy.args([&flag, "app.elf"]));
        } else {
            project.objcopy(&format!("{flag} app.elf"));
        }
        assert_ne!(size(), before);
        assert_eq!(answer(&project, &[]), expected, "{method}");
    }
}

#[test]
fn without_usable_types_the_bound_is_looser_and_a_warning_says_why() {
    for (flags, words) in [
        (&["-g0"][..], ["no debug information", "`-g`"]),
        (&["-g1"], ["no types", "`-g`"]),
        (&["-gdwarf-4", "-gsplit-dwarf"], [".dwo", "-gsplit-dwarf"]),
        (&["-gdwarf-5", "-gsplit-dwarf"], [".dwo", "-gsplit-dwarf"]),
    ] {
        let project = Project::from_c_with(SOURCE, flags);
        assert_mentions(&project.run(&["analyze", "app.elf"]).stderr, &words);
        assert!(project.bytes("poll", "bounded") > 900, "{flags:?}");
    }
}

/// With `app.elf` stripped and linked to `app.debug`, and the original as `whole.elf`.
fn separated(source: &str, flags: &[&str], strip: &str) -> Project {
    let project = Project::from_c_with(source, flags);
    fs::copy(project.path("app.elf"), project.path("whole.elf")).unwrap();
    project.objcopy("--only-keep-debug --compress-debug-sections app.elf app.debug");
    project.objcopy(&format!("{strip} --add-gnu-debuglink=app.debug app.elf"));
    project
}

#[test]
fn a_separate_file_is_found_by_its_link_or_named() {
    let expected = full_answer();
    for strip in ["--strip-debug", "--strip-all"] {
        let project = separated(SOURCE, &["-g"], strip);
        assert_eq!(answer(&project, &[]), expected);
        let flash = |elf| project.print(&["flash", elf]).replace(elf, "");
        assert_eq!(flash("app.elf"), flash("whole.elf"));

        let debug_file = fs::read(project.path("app.debug")).unwrap();
        fs::rename(project.path("app.debug"), project.path("moved")).unwrap();
        let warning = project.run(&["analyze", "app.elf"]).stderr;
        assert_mentions(&warning, &["app.debug", "--debug-file"]);
        assert_eq!(answer(&project, &["--debug-file", "moved"]), expected);
        assert_eq!(answer(&project, &["--debug-file", "whole.elf"]), expected);

        project.write(".debug/app.debug", debug_file);
        assert_eq!(answer(&project, &[]), expected);
    }
}

#[test]
fn the_file_of_another_build_is_never_used() {
    let with_id = &[
        "-g",
        "-Wl,--build-id,--section-start=.note.gnu.build-id=0x08100000",
    ][..];
    let same_layout = SOURCE.replace("HOLD(16)", "HOLD(24)");
    let larger = SOURCE.to_owned() + "int more[4];";
    for (other, flags, file, difference) in [
        (&same_layout, &["-g"][..], "app.debug", "checksum"),
        (&same_layout, with_id, "app.debug", "build ID"),
        (&same_layout, &["-g"], "whole.elf", "code"),
        (&larger, &["-g"], "app.debug", "layout"),
    ] {
        let project = separated(SOURCE, flags, "--strip-debug");
        let other = separated(other, flags, "--strip-debug");
        fs::copy(other.path(file), project.path("app.debug")).unwrap();
        let words = ["app.debug", "another build", difference];
        assert_mentions(&project.run(&["analyze", "app.elf"]).stderr, &words);
        assert!(project.bytes("poll", "bounded") > 900);
        let named = ["analyze", "app.elf", "--debug-file", "app.debug"];
        assert_mentions(&project.refusal(&named), &words);
    }
}

#[test]
fn records_of_discarded_code_do_not_shadow_the_code_near_address_0() {
    let source = "
        volatile int sink;
        #define TEN(x) x x x x x x x x x x
        static inline void filler(void) { TEN(TEN(sink++;)) }
        void discarded(void) { filler(); }
        __attribute__((noipa)) void leaf(void) { HOLD(16); }
        void poll(void) { leaf(); }
        VECTORS(poll, leaf, leaf, leaf)";
    for version in ["-gdwarf-2", "-gdwarf-5"] {
        let at_0 = "-Wl,--gc-sections,--defsym=flash=0";
        let project = Project::from_c_with(source, &[version, "-ffunction-sections", at_0]);
        let root = answer(&project, &[]);
        let path = root["path"].as_array().unwrap();
        assert!(path[0]["address"].as_u64().unwrap() < 0x100);
        assert_eq!([&path[0]["line"], &path[1]["line"]], [7, 6], "{root}");
        assert!(!root.to_string().contains("filler"), "{root}");
    }
}
