//! The speed-up as a bar chart.

use super::summary::{Report, duration};

const LEFT: f64 = 100.0;
const TOP: f64 = 70.0;
const LONGEST_BAR: f64 = 420.0;
const ROW_HEIGHT: f64 = 32.0;

/// A bar for each worker count, on a pale one that shows perfect scaling. A line across its end
/// spans the slowest and the fastest run.
pub fn svg(report: &Report) -> String {
    let base = &report.results[0];
    let ideal = |workers: u32| f64::from(workers) / f64::from(base.workers);
    let extents = report
        .results
        .iter()
        .map(|row| ideal(row.workers).max(base.median_seconds / row.min_seconds));
    let scale = LONGEST_BAR / extents.fold(1.0, f64::max);

    let mut bars = String::new();
    for (index, row) in report.results.iter().enumerate() {
        let top = TOP + ROW_HEIGHT * index as f64;
        let (middle, baseline) = (top + 11.0, top + 15.5);
        let [slowest, median, fastest] = [row.max_seconds, row.median_seconds, row.min_seconds]
            .map(|seconds| scale * base.median_seconds / seconds);
        let (workers, speedup, time) = (row.workers, row.speedup, duration(row.median_seconds));
        let (perfect, figures) = (scale * ideal(workers), LONGEST_BAR + 12.0);
        let plural = if workers == 1 { "" } else { "s" };
        bars += &format!(
            r##"    <text x="-10" y="{baseline}" text-anchor="end">{workers} worker{plural}</text>
    <rect y="{top}" width="{perfect:.1}" height="22" fill="#e4e9f0"/>
    <rect y="{top}" width="{median:.1}" height="22" fill="#4a86c5"/>
    <path d="M{slowest:.1} {middle}H{fastest:.1}" stroke="#14202e" stroke-width="2"/>
    <text x="{figures}" y="{baseline}">{speedup:.2}× ({time})</text>
"##
        );
    }
    let (width, height) =
        (LEFT + LONGEST_BAR + 160.0, TOP + ROW_HEIGHT * report.results.len() as f64 + 10.0);
    let title = escape(&format!("Speed-up of {} on {}", report.net, report.input));
    let runs = report.runs;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#14202e">
  <title>{title}</title>
  <rect width="100%" height="100%" fill="#fff"/>
  <text x="16" y="28" font-size="16" font-weight="bold">{title}</text>
  <text x="16" y="49" fill="#566273">Median of {runs} runs. Line: slowest to fastest. Pale bar: perfect scaling.</text>
  <g transform="translate({LEFT})">
{bars}  </g>
</svg>
"##
    )
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let text =
        text.replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
