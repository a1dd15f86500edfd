//! What the emulator was told to pass on.

/// The text after `-semihosting-config arg=`, or after the image's name with `-append`.
pub fn command_line(buffer: &mut [u8]) -> &str {
    const SYS_GET_CMDLINE: usize = 0x15;
    let mut request = [buffer.as_mut_ptr() as usize, buffer.len()];
    let failed: usize;
    // SAFETY: the host writes within the buffer, and puts the length into the request.
    unsafe {
        core::arch::asm!("bkpt 0xAB", inout("r0") SYS_GET_CMDLINE => failed, in("r1") &raw mut request)
    };
    let length = if failed == 0 { request[1] } else { 0 };
    core::str::from_utf8(&buffer[..length]).unwrap_or_default()
}
