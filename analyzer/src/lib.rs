//! Facts about a Cortex-M firmware image: frames, calls, tasks and stack bounds.
