//! Progress on standard error, which shows only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The bar clears itself when dropped. `counter` is an indicatif template, such as `{pos}/{len}`.
pub fn progress_bar(label: &str, length: u64, counter: &str) -> ProgressBar {
    let template = format!("{{prefix}} [{{bar:30}}] {counter} {{wide_msg}}");
    let style = ProgressStyle::with_template(&template).expect("the template is well formed");
    ProgressBar::new(length)
        .with_style(style.progress_chars("=> "))
        .with_prefix(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Shows the time that `work` has taken so far.
pub fn spin<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed}");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is well formed"))
        .with_prefix(label.to_owned())
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    work()
}
