//! Build-time parameters.
//!
//! To change one, set `HOPTER_` and its name in the `[env]` table of `.cargo/config.toml`:
//! `HOPTER_MAX_TASK_NUMBER = "8"`. Numbers are decimal, or hexadecimal after `0x`.

macro_rules! parameters {
    ($($(#[$attribute:meta])* $name:ident: $type:ident = $default:expr;)*) => {$(
        $(#[$attribute])*
        pub const $name: $type = match option_env!(concat!("HOPTER_", stringify!($name))) {
            Some(text) => parse!($type, text, stringify!($name)),
            None => $default,
        };
    )*};
}

macro_rules! parse {
    (bool, $text:expr, $name:expr) => {
        match $text.as_bytes() {
            b"true" => true,
            b"false" => false,
            _ => panic!(concat!("HOPTER_", $name, " must be `true` or `false`")),
        }
    };
    ($type:ident, $text:expr, $name:expr) => {{
        let (digits, radix) = match $text.as_bytes() {
            [b'0', b'x', ..] => ($text.split_at(2).1, 16),
            _ => ($text, 10),
        };
        match $type::from_str_radix(digits, radix) {
            Ok(number) => number,
            Err(_) => panic!(concat!("HOPTER_", $name, " must be a ", stringify!($type))),
        }
    }};
}

macro_rules! by_core {
    (v7: $v7:expr, v6: $v6:expr) => {
        if cfg!(armv6m) { $v6 } else { $v7 }
    };
}

parameters! {
    /// The core clock, from which the 1 ms tick is derived. The default is the board's.
    SYSTICK_FREQUENCY_HZ: u32 = parse!(u32, env!("DEFAULT_CLOCK_HZ"), "SYSTICK_FREQUENCY_HZ");
    /// The tick count at start-up. Set it just below 2³² to test how an application takes the wrap.
    INITIAL_TICK: u32 = 0;

    /// How many tasks can exist, with the idle task and those still unwinding. A power of two.
    MAX_TASK_NUMBER: usize = 16;
    /// Whether a more urgent task takes the CPU at once, or waits for a yield or a blocking call.
    ALLOW_TASK_PREEMPTION: bool = true;
    /// How many breathing tasks may be at work together.
    BREATHING_CONCURRENCY: usize = 3;
    /// How many interrupts can belong to tasks.
    MAX_OWNED_INTERRUPTS: usize = 4;

    /// The number of task priorities. 0 is the most urgent.
    TASK_PRIORITY_LEVELS: u8 = 16;
    /// The priority at which the main task starts.
    MAIN_TASK_PRIORITY: u8 = 0;
    /// The priority of a task that is built without one.
    DEFAULT_TASK_PRIORITY: u8 = TASK_PRIORITY_LEVELS / 2;
    /// The priority to which a task falls while it unwinds.
    UNWIND_PRIORITY: u8 = TASK_PRIORITY_LEVELS.saturating_sub(3);

    /// The identifier of the idle task.
    IDLE_TASK_ID: u8 = 0;
    /// The identifier of the main task.
    MAIN_TASK_ID: u8 = 1;
    /// The identifier of a task that is built without one.
    DEFAULT_TASK_ID: u8 = 255;

    /// How many times in a row a short-lived task restarts at once, before it is made to pause.
    RESTART_BURST: u8 = 16;
    /// An instance that fails within this many milliseconds is short-lived.
    RESTART_CALM_MS: u32 = 100;

    /// Below the `seg-stack` rung, the stack of a task with neither a proved bound nor a limit.
    DEFAULT_STACK_SIZE: usize = by_core!(v7: 4096, v6: 1024);
    /// The least stack that the main task starts with.
    MAIN_TASK_INITIAL_STACK_SIZE: usize = 0;
    /// Whether a task's stack starts small, and may have no limit.
    ALLOW_DYNAMIC_STACK: bool = true;
    /// The least that a stacklet has beyond what its first function needs, in bytes.
    STACKLET_ADDITION_ALLOC_SIZE: usize = 64;
    /// After this many calls from one stacklet to another, the other is kept for the next call.
    HOT_SPLIT_DETECTION_THRESHOLD: usize = 10;
    /// How far a task may pass its limit while its panic has to wait, in bytes.
    OVERFLOW_ALLOWANCE: usize = by_core!(v7: 32 * 1024, v6: 8 * 1024);
    /// For tests: the bytes below each stacklet that are painted, and checked when it is left.
    STACK_FENCE_SIZE: usize = 0;
    /// For source compatibility: each stacklet counts its own calls.
    HOT_SPLIT_PREVENTION_CACHE_SIZE: usize = 4;
    /// For source compatibility: the heap ends where `memory.x` says that RAM does.
    RAM_END_ADDR: u32 = parse!(u32, env!("DEFAULT_RAM_END"), "RAM_END_ADDR");

    /// The step between two interrupt priorities.
    IRQ_PRIORITY_GRANULARITY: u8 = by_core!(v7: 32, v6: 64);
    /// The most urgent priority that an application's handler should have.
    IRQ_MAX_PRIORITY: u8 = by_core!(v7: 32, v6: 0);
    /// An urgent interrupt priority.
    IRQ_HIGH_PRIORITY: u8 = by_core!(v7: 64, v6: 0);
    /// An ordinary interrupt priority.
    IRQ_NORMAL_PRIORITY: u8 = by_core!(v7: 96, v6: 64);
    /// An interrupt priority that does not preempt the tick.
    IRQ_LOW_PRIORITY: u8 = 128;
    /// The least urgent priority that an application's handler should have.
    IRQ_MIN_PRIORITY: u8 = by_core!(v7: 160, v6: 128);
    /// The priority of the tick.
    SYSTICK_PRIORITY: u8 = 128;
    /// The priority of supervisor calls.
    SVC_NORMAL_PRIORITY: u8 = 192;
    /// For source compatibility: the context switch has the least urgent priority that the core has.
    PENDSV_PRIORITY: u8 = by_core!(v7: 224, v6: 192);
    /// For source compatibility: the kernel never raises the priority of supervisor calls.
    #[cfg(not(armv6m))]
    SVC_RAISED_PRIORITY: u8 = 0;
    /// BASEPRI while nothing is masked.
    #[cfg(not(armv6m))]
    IRQ_ENABLE_BASEPRI_PRIORITY: u8 = 0;
    /// BASEPRI while `AllIrqExceptSvc` is held.
    #[cfg(not(armv6m))]
    IRQ_DISABLE_BASEPRI_PRIORITY: u8 = 32;
}

/// The least urgent priority. A task spawned with it still runs before the idle task.
pub const IDLE_TASK_PRIORITY: u8 = TASK_PRIORITY_LEVELS - 1;

const _: () = {
    assert!(
        MAX_TASK_NUMBER.is_power_of_two() && MAX_TASK_NUMBER >= 2 && MAX_TASK_NUMBER <= 32,
        "HOPTER_MAX_TASK_NUMBER must be 2, 4, 8, 16 or 32"
    );
    assert!(
        TASK_PRIORITY_LEVELS >= 2 && TASK_PRIORITY_LEVELS <= 31,
        "HOPTER_TASK_PRIORITY_LEVELS must be from 2 to 31"
    );
    assert!(
        MAIN_TASK_PRIORITY < TASK_PRIORITY_LEVELS
            && DEFAULT_TASK_PRIORITY < TASK_PRIORITY_LEVELS
            && UNWIND_PRIORITY < TASK_PRIORITY_LEVELS,
        "every task priority must be below HOPTER_TASK_PRIORITY_LEVELS"
    );
    assert!(
        SYSTICK_FREQUENCY_HZ >= 2000,
        "HOPTER_SYSTICK_FREQUENCY_HZ is too low for a 1 ms tick"
    );
    assert!(
        STACK_FENCE_SIZE.is_multiple_of(8),
        "HOPTER_STACK_FENCE_SIZE must be a multiple of 8"
    );
    assert!(
        BREATHING_CONCURRENCY > 0,
        "HOPTER_BREATHING_CONCURRENCY must not be 0"
    );
};
