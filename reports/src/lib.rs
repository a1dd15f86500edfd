//! Presentation of hopter-stack's results.
