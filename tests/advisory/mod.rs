//! Advisory matching, feeds and uploads.

mod clearance;
mod distributions;
mod downloads;
mod hidden;
mod images;
mod languages;
mod limits;
mod lines;
mod native;
mod ratings;
mod records;
mod refresh;
mod uploads;
mod vendors;
mod versions;
