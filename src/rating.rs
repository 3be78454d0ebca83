//! A severity, as flags name it.

use layerprint_scanner::advisory::Severity;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Rating {
    Critical,
    High,
    Medium,
    Low,
}

impl From<Rating> for Severity {
    fn from(rating: Rating) -> Self {
        match rating {
            Rating::Critical => Self::Critical,
            Rating::High => Self::High,
            Rating::Medium => Self::Medium,
            Rating::Low => Self::Low,
        }
    }
}
