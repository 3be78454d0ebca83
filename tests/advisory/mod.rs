//! Advisory matching, feeds and uploads.

mod built;
mod clearance;
mod distributions;
mod downloads;
mod end_of_life;
mod hidden;
mod images;
mod languages;
mod limits;
mod lines;
mod native;
mod publishers;
mod ranges;
mod ratings;
mod records;
mod red_hat;
mod refresh;
mod silence;
mod uploads;
mod vendors;
mod versions;
