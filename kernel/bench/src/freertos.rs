//! Builds the reference from the C source in the crate `freertos-next`.

use std::path::{Path, PathBuf};
use std::process::Command;

use hopter_tests::{Board, Image, workspace};

fn source() -> PathBuf {
    let mut cargo = Command::new("cargo");
    cargo.args([
        "metadata",
        "--format-version=1",
        "--locked",
        "--manifest-path",
    ]);
    let output = cargo
        .arg(workspace().join("../testdata/freertos/Cargo.toml"))
        .output()
        .expect("cannot run cargo");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages
        .find(|package| package["name"] == "freertos-next")
        .unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("FreeRTOS-Kernel")
}

pub(crate) fn build(board: Board, defines: &[&str]) -> Image {
    let (port, port_files, cpu): (_, &[_], &[_]) = match board {
        Board::Microbit => ("ARM_CM0", &["port.c", "portasm.c"], &["-mcpu=cortex-m0"]),
        _ => (
            "ARM_CM4F",
            &["port.c"],
            &["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
        ),
    };
    let (source, image) = (source(), tempfile::NamedTempFile::new().unwrap());
    let port = source.join("portable/GCC").join(port);
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.current_dir(workspace().join("bench/freertos"))
        .args(cpu)
        .args(defines);
    gcc.args([
        "-mthumb",
        "-O3",
        "-flto",
        "-flto-partition=one",
        "-ffunction-sections",
        "-nostartfiles",
        "--specs=nano.specs",
        "-Tlink.ld",
    ]);
    // Only assembly refers to these, which link-time optimisation does not see.
    gcc.args(
        ["vTaskSwitchContext", "pxCurrentTCB", "vPortSVCHandler_C"]
            .map(|name| format!("-Wl,-u,{name}")),
    );
    gcc.arg("-I.")
        .arg("-I")
        .arg(source.join("include"))
        .arg("-I")
        .arg(&port);
    gcc.args(
        ["tasks.c", "list.c", "queue.c", "portable/MemMang/heap_1.c"].map(|file| source.join(file)),
    );
    gcc.args(port_files.iter().map(|file| port.join(file)))
        .args(["bench.c", "-o"])
        .arg(image.path());
    assert!(
        gcc.status()
            .expect("cannot run arm-none-eabi-gcc")
            .success(),
        "FreeRTOS did not build"
    );
    Image::copy_of(image.path(), board)
}
