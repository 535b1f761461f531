//! Writes a canvas as SVG.

use crate::canvas::{Block, Font, Heading, Mark, Point, RADIUS};
use crate::figure::Class;

/// A character is 0.6 of the font size wide in all of these fonts but Consolas, where it is less.
const STYLE: &str = "\
text { font-family: 'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace; fill: #1f2328 }
.code { font-size: 11.6px }
.title { font-size: 13.2px; font-weight: bold }
.type { font-size: 9.9px; fill: #0b6b63 }
.caption { font-size: 9.9px; font-weight: bold; fill: #4b545e }
.symbol { font-size: 12px; font-weight: bold; text-anchor: middle }
polyline { fill: none; stroke: #3d444d; stroke-width: 1.2 }
.arrow, .joint { fill: #3d444d }
.switch { fill: #f6f8fa; stroke: #3d444d; stroke-width: 1.2 }
.dashed { stroke-dasharray: 3 3 }";

pub fn write(page: &Block) -> String {
    let Block { width, height, .. } = page;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<style>\n{STYLE}\n</style>\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n"
    );
    block(&mut svg, page, (0, 0));
    svg + "</svg>\n"
}

/// Groups are not nested, because XML readers limit the depth.
fn block(svg: &mut String, block: &Block, (left, top): Point) {
    let mut tipped = false;
    for ((x, y), mark) in &block.marks {
        let (x, y) = (left + x, top + y);
        let is_inner = matches!(mark, Mark::Block(_));
        if !block.tip.is_empty() && tipped == is_inner {
            tipped = !tipped;
            *svg += &if tipped {
                format!("<g><title>{}</title>\n", escape(&block.tip))
            } else {
                "</g>\n".into()
            };
        }
        *svg += &match mark {
            Mark::Block(inner) => {
                self::block(svg, inner, (x, y));
                continue;
            }
            &Mark::Rectangle { size, class, heat } => rectangle((x, y), size, class, heat),
            Mark::Text(font, words) => text((x, y), *font, words),
            Mark::Wire { through, dashed } => {
                let points: String =
                    through.iter().map(|(x, y)| format!(" {},{}", left + x, top + y)).collect();
                let class = if *dashed { " class=\"dashed\"" } else { "" };
                format!("<polyline{class} points=\"{x},{y}{points}\"/>\n")
            }
            Mark::Arrow(heading) => {
                let sides = match heading {
                    Heading::Right => "-8,-3.5 v7",
                    Heading::Up => "-3.5,8 h7",
                    Heading::Down => "-3.5,-8 h7",
                };
                format!("<path class=\"arrow\" d=\"M{x},{y} l{sides} z\"/>\n")
            }
            Mark::Switch(symbol) => format!(
                "<circle class=\"switch\" cx=\"{x}\" cy=\"{y}\" r=\"{RADIUS}\"/>\n\
                 <text class=\"symbol\" x=\"{x}\" y=\"{}\">{symbol}</text>\n",
                y + if symbol.starts_with('*') { 6 } else { 4 }
            ),
            Mark::Joint => format!("<circle class=\"joint\" cx=\"{x}\" cy=\"{y}\" r=\"3\"/>\n"),
        };
    }
    if tipped {
        *svg += "</g>\n";
    }
}

fn rectangle((x, y): Point, (width, height): Point, class: Class, heat: Option<f64>) -> String {
    let (fill, stroke) = class.colours(heat);
    let dashed = if class.is_dashed() { " dashed" } else { "" };
    let corner = if matches!(class, Class::Filter | Class::Cell) { 0 } else { 6 };
    let mut shape = format!(
        "<rect class=\"{}{dashed}\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         rx=\"{corner}\" fill=\"{fill}\" stroke=\"{stroke}\"/>\n",
        class.name()
    );
    // The bars of `[| |]`.
    if class == Class::Cell {
        let (left, right) = (x + 4, x + width - 4);
        shape += &format!(
            "<path d=\"M{left},{y} v{height} M{right},{y} v{height}\" stroke=\"{stroke}\"/>\n"
        );
    }
    shape
}

fn text((x, y): Point, font: Font, words: &str) -> String {
    let class = match font {
        Font::Code => "code",
        Font::Title => "title",
        Font::Type => "type",
        Font::Caption => "caption",
    };
    let baseline = y + (font.cell().1 * 3 + 2) / 4;
    format!("<text class=\"{class}\" x=\"{x}\" y=\"{baseline}\">{}</text>\n", escape(words))
}

/// Text as the content of an SVG element. XML has no way to write most control characters.
pub fn escape(text: &str) -> String {
    let forbidden = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(forbidden, "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
