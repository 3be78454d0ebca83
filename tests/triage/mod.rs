//! KEV, EPSS and exceptions, on invented findings.

mod catalogues;
mod ignore_files;
mod statements;
