//! The speed-up as a bar chart.

use snet_draw::escape;

use super::summary::{Report, Row, duration};

const TOP: f64 = 70.0;
const LONGEST_BAR: f64 = 420.0;
const ROW_HEIGHT: f64 = 32.0;
pub const LETTER_WIDTH: f64 = 8.0;

pub struct Bar {
    pub label: String,
    pub perfect: f64,
    pub speedup: f64,
    /// The speed-ups of the slowest and the fastest run.
    pub range: Option<[f64; 2]>,
    pub time: String,
}

pub fn svg(report: &Report) -> String {
    let base = &report.results[0];
    let bar = |row: &Row| Bar {
        label: format!("{} worker{}", row.workers, if row.workers == 1 { "" } else { "s" }),
        perfect: f64::from(row.workers) / f64::from(base.workers),
        speedup: row.speedup,
        range: Some([row.max_seconds, row.min_seconds].map(|time| base.median_seconds / time)),
        time: duration(row.median_seconds),
    };
    let title = format!("Speed-up of {} on {}", report.net, report.input);
    let runs = report.runs;
    let legend =
        format!("Median of {runs} runs. Line: slowest to fastest. Pale bar: perfect scaling.");
    bars(&title, &legend, &Vec::from_iter(report.results.iter().map(bar)))
}

/// Draws a bar chart. Each bar lies on a pale one that shows perfect scaling, and a line across its
/// end spans its range.
pub fn bars(title: &str, legend: &str, all: &[Bar]) -> String {
    let extent = |bar: &Bar| bar.perfect.max(bar.range.map_or(bar.speedup, |range| range[1]));
    let scale = LONGEST_BAR / all.iter().map(extent).fold(1.0, f64::max);
    let room = |text: fn(&Bar) -> &String| {
        LETTER_WIDTH * all.iter().map(|bar| text(bar).len()).max().unwrap_or(0) as f64
    };
    let (left, right) = (26.0 + room(|bar| &bar.label), 90.0 + room(|bar| &bar.time));

    let mut bars = String::new();
    for (index, Bar { label, perfect, speedup, range, time }) in all.iter().enumerate() {
        let top = TOP + ROW_HEIGHT * index as f64;
        let (middle, baseline, figures) = (top + 11.0, top + 15.5, LONGEST_BAR + 12.0);
        let (label, perfect, length) = (escape(label), scale * perfect, scale * speedup);
        bars += &format!(
            r##"    <text x="-10" y="{baseline}" text-anchor="end">{label}</text>
    <rect y="{top}" width="{perfect:.1}" height="22" fill="#e4e9f0"/>
    <rect y="{top}" width="{length:.1}" height="22" fill="#4a86c5"/>
    <text x="{figures}" y="{baseline}">{speedup:.2}× ({time})</text>
"##
        );
        if let Some([slowest, fastest]) = range.map(|range| range.map(|end| scale * end)) {
            bars += &format!(
                r##"    <path d="M{slowest:.1} {middle}H{fastest:.1}" stroke="#14202e" stroke-width="2"/>
"##
            );
        }
    }
    let (width, height) = (left + LONGEST_BAR + right, TOP + ROW_HEIGHT * all.len() as f64 + 10.0);
    page(
        title,
        legend,
        width,
        height,
        &format!("  <g transform=\"translate({left})\">\n{bars}  </g>\n"),
    )
}

/// A whole SVG file, with two lines of heading above the body.
pub fn page(title: &str, legend: &str, width: f64, height: f64, body: &str) -> String {
    let title = escape(title);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#14202e">
  <title>{title}</title>
  <rect width="100%" height="100%" fill="#fff"/>
  <text x="16" y="28" font-size="16" font-weight="bold">{title}</text>
  <text x="16" y="49" fill="#566273">{legend}</text>
{body}</svg>
"##
    )
}
