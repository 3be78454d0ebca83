//! Recognising programs and libraries by their strings, through the real binary.

mod fixture;
mod learning;
mod limits;
mod programs;
mod wheels;
