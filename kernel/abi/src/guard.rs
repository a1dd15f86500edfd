//! The part of the plan that follows its tasks: a [`Header`], the [`Guard`]s, and the [`Span`]s.

/// Says how much follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Header {
    /// How many guards there are.
    pub guards: u16,
    /// How many spans there are.
    pub spans: u16,
    /// The address from which the first span is counted.
    pub base: u32,
}

/// Stands in for a function: calls and pointers lead here instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Guard {
    /// [`Guard::SAVE_RETURN_ADDRESS`], and a `bl` to `symbol!(check_stack)`.
    pub code: [u16; 3],
    /// The sum of a [`Reluctance`], flags, and the size of the arguments.
    pub details: u16,
    /// A pointer to the function.
    pub target: u32,
    /// The most stack that the function takes before it meets other guards, in [`Guard::UNIT`]s.
    pub room: u16,
    /// The function's own frame, likewise.
    pub frame: u16,
}

/// How bad things must be for an overflow to panic at some place. A later variant is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Reluctance {
    /// It panics as soon as it can.
    None,
    /// A panic would leak the function's arguments, so it waits a little for a better place.
    LeaksArguments,
    /// A panic would cut a drop short. That is safe, and better than abandoning the task.
    LastResort,
    /// A panic would be unsound, or would not unwind.
    Forbidden,
}

/// What holds for the calls from one address up to that of the next span: the sum of a
/// [`Reluctance`], flags, and the distance from the span before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Span(pub u16);

impl Header {
    /// The words in which it is stored.
    pub const fn words(self) -> [u32; 2] {
        [pair(self.guards, self.spans), self.base]
    }

    /// The reverse of [`Self::words`].
    pub const fn from_words([counts, base]: [u32; 2]) -> Self {
        Self {
            guards: counts as u16,
            spans: (counts >> 16) as u16,
            base,
        }
    }
}

impl Guard {
    /// `mov r12, lr`. No function expects r12 to survive a call.
    pub const SAVE_RETURN_ADDRESS: u16 = 0x46F4;
    /// The bytes in one unit of `room` and `frame`.
    pub const UNIT: u32 = 8;
    /// The stack that a guard takes when it finds nothing to do.
    pub const SCRATCH: u32 = 16;
    /// In `details`: the function may be below a reluctant call, so the spans must be consulted.
    pub const ASKS_CALLERS: u16 = 4;
    /// In `details`: as [`Span::FOLLOWS_TAIL_DROP`].
    pub const FOLLOWS_TAIL_DROP: u16 = 8;
    /// What the size of the arguments in `details` is a multiple of.
    pub const ARGUMENT_UNIT: u16 = 16;

    /// Of a panic on entry to the function.
    pub const fn reluctance(&self) -> Reluctance {
        Reluctance::from_bits(self.details)
    }

    /// Whether `details` has this flag.
    pub const fn has(&self, flag: u16) -> bool {
        self.details & flag != 0
    }

    /// The most that the function takes as arguments on the stack.
    pub const fn argument_bytes(&self) -> u16 {
        self.details & !(Self::ARGUMENT_UNIT - 1)
    }

    /// The words in which it is stored.
    pub const fn words(self) -> [u32; 4] {
        [
            pair(self.code[0], self.code[1]),
            pair(self.code[2], self.details),
            self.target,
            pair(self.room, self.frame),
        ]
    }

    /// The reverse of [`Self::words`].
    pub const fn from_words([first, second, target, sizes]: [u32; 4]) -> Self {
        Self {
            code: [first as u16, (first >> 16) as u16, second as u16],
            details: (second >> 16) as u16,
            target,
            room: sizes as u16,
            frame: (sizes >> 16) as u16,
        }
    }
}

impl Reluctance {
    const fn from_bits(bits: u16) -> Self {
        match bits & 3 {
            0 => Self::None,
            1 => Self::LeaksArguments,
            2 => Self::LastResort,
            _ => Self::Forbidden,
        }
    }
}

impl Span {
    /// A panic that comes out of the call goes no further.
    pub const CATCHES: u16 = 4;
    /// The callee may end in a drop by a tail call, which leaves no frame.
    pub const LEADS_TO_TAIL_DROP: u16 = 8;
    /// The function may be what such a drop tail-calls. Just below a call with the other flag, its
    /// frame counts as a drop's.
    pub const FOLLOWS_TAIL_DROP: u16 = 16;
    /// The frame is a guard's, between a caller and its callee.
    pub const IS_GUARD: u16 = 32;
    /// The furthest that a span can start after the one before it.
    pub const LONGEST: u32 = 0x7FE;

    /// `distance` is even, and at most [`Self::LONGEST`].
    pub const fn new(distance: u32, reluctance: Reluctance, flags: u16) -> Self {
        Self((distance as u16) << 5 | flags | reluctance as u16)
    }

    /// The bytes from the start of the span before it.
    pub const fn distance(self) -> u32 {
        self.0 as u32 >> 5 & !1
    }

    /// Of a panic that comes out of one of its calls.
    pub const fn reluctance(self) -> Reluctance {
        Reluctance::from_bits(self.0)
    }

    /// Whether it has this flag.
    pub const fn has(self, flag: u16) -> bool {
        self.0 & flag != 0
    }

    /// Of `spans`, which are counted from `base`, the one that holds `address`.
    pub fn find(spans: &[Self], base: u32, address: u32) -> Self {
        let mut found = Self::new(0, Reluctance::Forbidden, 0);
        let mut start = base;
        for &span in spans {
            start = start.wrapping_add(span.distance());
            if start > address {
                break;
            }
            found = span;
        }
        found
    }
}

const fn pair(low: u16, high: u16) -> u32 {
    low as u32 | (high as u32) << 16
}
