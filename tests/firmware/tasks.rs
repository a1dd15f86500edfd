//! Tasks found with no configuration, and the main stack as a whole.

use std::process::Command;

use testkit::Subject;

use crate::{
    analysis::{Report, Root, all, analyze},
    assert_none,
};

fn task<'a>(report: &'a Report, name: &str) -> Option<&'a Root> {
    let mut tasks = report.roots.iter().filter(|root| root.kind == "task");
    tasks.find(|task| task.name.rsplit("::").next() == Some(name))
}

#[test]
fn the_main_stack_holds_against_the_run() {
    assert_none(all().filter_map(|analysis| {
        let bound = analysis.report.system.as_ref()?.bound()?;
        let used = analysis.image.measure()["system"];
        (bound < used).then(|| analysis.fault(format!("system is {bound} B, but used {used} B")))
    }));
}

#[test]
fn whole_systems_get_a_number() {
    assert_none(all().filter_map(|analysis| {
        let expected = analysis.expected(Subject::System).next()?.status;
        let status = analysis
            .report
            .system
            .as_ref()
            .map_or("missing", |stack| &stack.status);
        (!expected.admits(status)).then(|| analysis.fault(format!("system is {status}")))
    }));
}

#[test]
fn rtic_embassy_and_freertos_list_their_tasks() {
    let mut faults = Vec::new();
    for analysis in all() {
        for expected in analysis.expected(Subject::Task) {
            let mut fault = |what| faults.push(analysis.fault(format!("{} {what}", expected.name)));
            let Some(Root {
                stack, priority, ..
            }) = task(&analysis.report, &expected.name)
            else {
                fault("is not listed".to_owned());
                continue;
            };
            if !expected.status.admits(&stack.status) {
                fault(format!("is {}", stack.status));
            }
            if expected.priority.is_some() && *priority != expected.priority {
                fault(format!("has priority {priority:?}"));
            }
            if expected.limit.is_some() && stack.limit != expected.limit {
                fault(format!("has limit {:?}", stack.limit));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn each_task_holds_against_the_run() {
    let mut faults = Vec::new();
    for analysis in all() {
        if analysis.expected(Subject::Task).next().is_none() {
            continue;
        }
        for (name, &used) in analysis.image.measure() {
            // FreeRTOS makes two tasks itself, which may be listed under their functions.
            let function = match name.as_str() {
                "system" => continue,
                "IDLE" => "prvIdleTask",
                "Tmr Svc" => "prvTimerTask",
                name => name,
            };
            let root = task(&analysis.report, name).or(task(&analysis.report, function));
            let stack = root
                .map(|root| &root.stack)
                .filter(|stack| stack.bound().is_some());
            let total = stack.and_then(|stack| stack.total);
            if total < Some(used) {
                faults.push(analysis.fault(format!("{name} has {total:?}, but used {used} B")));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn an_image_of_the_original_hopter_lists_its_tasks() {
    for name in ["asm-hopter-gcc-v6m-o0", "asm-hopter-clang-v7m-o0"] {
        let image = testkit::image(name);
        let (report, used) = (analyze(image, []).unwrap(), image.measure());
        let mut nm = Command::new(testkit::llvm_tool("llvm-nm"));
        let symbols = String::from_utf8(nm.arg(image.elf()).output().unwrap().stdout).unwrap();

        // Each trampoline is told from the others by the hash in its name.
        for (symbol, bytes) in [
            ("task_entry17h0a1b", 16 + used["__main_trampoline"]),
            ("task_entry17h8192", 16 + used["log_to_file"]),
            ("restartable_task_entry", 32 + used["poll_radio"]),
            ("idle_task", 8),
        ] {
            let line = symbols.lines().find(|line| line.contains(symbol)).unwrap();
            let address = u64::from_str_radix(&line[..8], 16).unwrap() & !1;
            let task = report.roots.iter().find(|root| root.address == address);
            let task = task.map(|root| (root.kind.as_str(), root.stack.bound()));
            assert_eq!(task, Some(("task", Some(bytes))), "{name}: {symbol}");
        }
    }
}
