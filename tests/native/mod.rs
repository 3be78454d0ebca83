//! Recognising programs and libraries by their strings, through the real binary.

#![expect(clippy::unwrap_used, reason = "a fixture that fails should panic")]

mod fixture;
mod learning;
mod limits;
mod programs;
mod wheels;
