//! Measures the running task's stack, by paint.

const PAINT: u32 = 0xC5AC_CE55;

/// The start of the kernel's record of the running task.
#[repr(C)]
struct Cpu {
    bottom: *mut u32,
    top: *mut u32,
}

unsafe extern "C" {
    static __hopter_cpu: Cpu;
}

#[inline(always)]
fn cpu() -> Cpu {
    // SAFETY: the two words have the same values whenever this task runs.
    unsafe { (&raw const __hopter_cpu).read_volatile() }
}

/// Paints what the task is not using.
#[inline(never)]
pub fn paint() {
    // The compiler may read the stack pointer before it has made this function's frame.
    const OWN_FRAME: usize = 64;
    let end = cortex_m::register::psp::read() as usize - OWN_FRAME;
    let mut word = cpu().bottom;
    while word.addr() < end {
        // SAFETY: it lies in the task's stack, below the stack pointer.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// The size of the stack, and how far it has been written since it was painted.
#[inline(never)]
pub fn usage() -> (usize, usize) {
    let Cpu { bottom, top } = cpu();
    let mut word = bottom;
    // SAFETY: it lies in the task's stack.
    while word < top && unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (top.addr() - bottom.addr(), top.addr() - word.addr())
}
