//! Figures, each beside its target.

use std::fmt::Display;

#[derive(Default)]
pub struct Report {
    pub misses: usize,
}

impl Report {
    pub fn case(&self, title: &str) {
        println!("\n{title}");
    }

    /// A figure that has no target.
    pub fn note(&self, what: &str, figure: impl Display) {
        println!("        {what}: {figure}");
    }

    pub fn at_most(&mut self, what: &str, figure: f64, limit: f64) {
        self.judge(figure <= limit, what, figure, format_args!("at most {limit}"));
    }

    pub fn under(&mut self, what: &str, figure: f64, limit: f64) {
        self.judge(figure < limit, what, figure, format_args!("under {limit}"));
    }

    pub fn at_least(&mut self, what: &str, figure: f64, limit: f64) {
        self.judge(figure >= limit, what, figure, format_args!("at least {limit}"));
    }

    pub fn none(&mut self, what: &str, count: usize) {
        self.judge(count == 0, what, count as f64, "none");
    }

    fn judge(&mut self, met: bool, what: &str, figure: f64, target: impl Display) {
        self.misses += usize::from(!met);
        let figure = (figure * 1000.0).round() / 1000.0;
        println!("  {}  {what}: {figure} (target: {target})", if met { "pass" } else { "MISS" });
    }
}

pub fn percentile(values: &mut [f64], rank: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * rank).div_ceil(100) - 1]
}
