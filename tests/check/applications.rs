//! The gate on the kernel's own applications. With `interrupts-masked` denied, it proves that the
//! kernel masks no interrupt on ARMv7-M.

use std::fs;

use crate::tool::{Report, repository, run};

#[test]
fn every_application_passes_and_on_armv7m_the_kernel_masks_nothing() {
    let mut checked = 0;
    let entries = fs::read_dir(repository().join("kernel/apps")).unwrap();
    for folder in entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let check = [
            "check",
            "--release",
            "--locked",
            "--format=json",
            "-Dinterrupts-masked",
        ];
        let report = Report::new(&run(&folder, &check));
        // The image does not show the size of a task's stack, so a deep drop cannot be cleared.
        let mut objections = report.objections();
        objections.retain(|own| own != "warn deepest-in-drop");
        assert_eq!(objections, [""; 0], "{}", folder.display());
        assert!(report.0["unwinding"]["covered"].as_u64() > Some(0));

        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let is_armv6m = manifest.contains("hopter-kernel/microbit");
        for finding in report.findings() {
            let is_mask = finding["rule"] == "interrupts-masked";
            assert!(
                is_armv6m || !is_mask || finding["crate"] != "hopter",
                "{finding:#}"
            );
            assert_ne!(finding["excuse"], "baseline");
        }
        checked += 1;
    }
    assert!(checked >= 4);
}
