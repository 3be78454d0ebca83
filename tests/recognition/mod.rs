//! Recognising packages by their files, and teaching models, through the real binary.

mod disguised;
mod evaluation;
mod evidence;
mod fixture;
mod gems;
mod index;
mod layouts;
mod learning;
mod models;
mod properties;
mod unlearned;
