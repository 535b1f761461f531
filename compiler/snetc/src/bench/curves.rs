//! Speed-ups as curves, on a logarithmic scale.

use snet_draw::escape;

use super::chart::LETTER_WIDTH;

const LEFT: f64 = 70.0;
const TOP: f64 = 70.0;
const HEIGHT: f64 = 300.0;
const LEAST_WIDTH: f64 = 440.0;
const KEY_ROW: f64 = 20.0;
const MOST_GRID_LINES: usize = 12;
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#14202e"];
/// These tell curves apart once the colours repeat.
const DASHES: [&str; 3] = ["none", "8 4", "2 3"];

pub struct Curve {
    pub label: String,
    /// Each has a position along the axis, and a speed-up.
    pub points: Vec<(f64, f64)>,
}

pub struct Plot {
    pub title: String,
    pub legend: String,
    pub axis: String,
    /// The positions that the curves have points at, in ascending order, with their labels.
    pub ticks: Vec<(f64, String)>,
    /// The points of perfect scaling, if there is such a thing.
    pub perfect: Vec<(f64, f64)>,
    pub curves: Vec<Curve>,
}

impl Plot {
    pub fn svg(&self) -> String {
        let all = self.curves.iter().flat_map(|curve| &curve.points).chain(&self.perfect);
        let (low, high) = all.fold((0, 1), |(low, high), (_, speedup)| {
            (low.min(speedup.log2().floor() as i32), high.max(speedup.log2().ceil() as i32))
        });
        let room = |text: &String| LETTER_WIDTH * text.chars().count() as f64;
        let tick_room = self.ticks.iter().map(|(_, label)| room(label)).fold(0.0, f64::max) + 10.0;
        let width = LEAST_WIDTH.max(tick_room * self.ticks.len() as f64);
        let (first, last) = (self.ticks[0].0, self.ticks[self.ticks.len() - 1].0);
        let x = |at: f64| {
            let along = if first < last { (at - first) / (last - first) } else { 0.5 };
            LEFT + tick_room / 2.0 + (width - tick_room) * along
        };
        let y = |speedup: f64| {
            TOP + HEIGHT * (f64::from(high) - speedup.log2()) / f64::from(high - low)
        };
        let path = |points: &[(f64, f64)]| {
            Vec::from_iter(points.iter().map(|&(at, up)| format!("{:.1},{:.1}", x(at), y(up))))
                .join(" ")
        };

        let (mut parts, bottom, key) = (Vec::new(), TOP + HEIGHT, LEFT + width + 20.0);
        for power in (low..=high).step_by(((high - low) as usize).div_ceil(MOST_GRID_LINES)) {
            let speedup = 2f64.powi(power);
            let (end, y) = (LEFT - 8.0, y(speedup));
            parts.push(format!(r##"<path d="M{LEFT} {y:.1}h{width}" stroke="#e4e9f0"/>"##));
            parts.push(format!(
                r#"<text x="{end}" y="{y:.1}" dy="4" text-anchor="end">{speedup}×</text>"#
            ));
        }
        let below = |x: f64, down: f64, text: &str| {
            format!(
                r#"<text x="{x:.1}" y="{}" text-anchor="middle">{}</text>"#,
                bottom + down,
                escape(text)
            )
        };
        parts.extend(self.ticks.iter().map(|(at, label)| below(x(*at), 20.0, label)));
        parts.push(below(LEFT + width / 2.0, 40.0, &self.axis));
        if !self.perfect.is_empty() {
            parts.push(format!(
                r##"<path d="M{}" fill="none" stroke="#c9d2de" stroke-width="4"/>"##,
                path(&self.perfect)
            ));
        }
        for (index, Curve { label, points }) in self.curves.iter().enumerate() {
            let (colour, dashes) =
                (COLOURS[index % COLOURS.len()], DASHES[index / COLOURS.len() % DASHES.len()]);
            let pen = format!(
                r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}""#
            );
            parts.push(format!(r#"<polyline points="{}" {pen}/>"#, path(points)));
            for &(at, speedup) in points {
                let (x, y) = (x(at), y(speedup));
                parts.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"><title>{speedup:.2}×</title></circle>"#));
            }
            let (row, start, label) = (TOP + KEY_ROW * index as f64, key + 30.0, escape(label));
            parts.push(format!(r#"<path d="M{key} {row}h24" {pen}/>"#));
            parts.push(format!(r#"<text x="{start}" y="{row}" dy="4">{label}</text>"#));
        }

        let key_room = self.curves.iter().map(|curve| room(&curve.label)).fold(0.0, f64::max);
        let height = (bottom + 55.0).max(TOP + KEY_ROW * self.curves.len() as f64);
        let body = String::from_iter(parts.iter().map(|part| format!("  {part}\n")));
        super::chart::page(&self.title, &self.legend, key + 45.0 + key_room, height, &body)
    }
}
