//! Reads an SVG picture back, and checks that nothing in it hides anything else.

use roxmltree::{Document, Node};

/// Left, top, right, bottom.
#[derive(Clone, Copy, Debug)]
struct Area([f64; 4]);

impl Area {
    fn meets(self, Area([left, top, right, bottom]): Area) -> bool {
        self.0[0] < right && left < self.0[2] && self.0[1] < bottom && top < self.0[3]
    }

    fn holds(self, Area([left, top, right, bottom]): Area) -> bool {
        self.0[0] <= left && right <= self.0[2] && self.0[1] <= top && bottom <= self.0[3]
    }
}

#[derive(Debug)]
struct Item {
    area: Area,
    class: String,
    /// A text's words, or a shape's colour.
    content: String,
}

pub struct Picture {
    pub width: f64,
    page: Area,
    texts: Vec<Item>,
    shapes: Vec<Item>,
    wires: Vec<Area>,
    pub tips: Vec<String>,
}

const FRAMES: [&str; 3] = ["net", "region", "scope"];

impl Picture {
    pub fn read(svg: &str) -> Picture {
        let document = Document::parse(svg).unwrap();
        let all = |name| document.descendants().filter(move |node| node.has_tag_name(name));
        let classed = |name| all(name).filter(|node| node.has_attribute("class"));
        let [width, height] = numbers(document.root_element(), ["width", "height"]);
        let style = all("style").next().unwrap().text().unwrap();
        let texts = classed("text").filter(|node| class(*node) != "symbol").map(|node| {
            let rule = style.split(&format!(".{} {{ font-size: ", class(node))).nth(1).unwrap();
            let size: f64 = rule.split("px").next().unwrap().parse().unwrap();
            let ([x, y], words) = (numbers(node, ["x", "y"]), node.text().unwrap());
            // The advance, ascent and descent of DejaVu Sans Mono.
            let length = 0.602 * size * words.chars().count() as f64;
            item(node, [x, y - 0.76 * size, x + length, y + 0.24 * size], words)
        });
        let rectangles = classed("rect").map(|node| {
            let [x, y, width, height] = numbers(node, ["x", "y", "width", "height"]);
            item(node, [x, y, x + width, y + height], node.attribute("fill").unwrap())
        });
        let switches = classed("circle").filter(|node| class(*node) == "switch").map(|node| {
            let [x, y, r] = numbers(node, ["cx", "cy", "r"]);
            item(
                node,
                [x - r, y - r, x + r, y + r],
                node.next_sibling_element().unwrap().text().unwrap(),
            )
        });
        let wires = all("polyline").flat_map(|node| {
            let points = node.attribute("points").unwrap().split([' ', ',']);
            let points: Vec<f64> = points.map(|number| number.parse().unwrap()).collect();
            let segment =
                |p: &[f64]| Area([p[0].min(p[2]), p[1].min(p[3]), p[0].max(p[2]), p[1].max(p[3])]);
            points.windows(4).step_by(2).map(segment).collect::<Vec<_>>()
        });
        Picture {
            width,
            page: Area([0., 0., width, height]),
            texts: texts.collect(),
            shapes: rectangles.chain(switches).collect(),
            wires: wires.collect(),
            tips: all("title").map(|node| node.text().unwrap().to_owned()).collect(),
        }
    }

    /// The first thing that is clipped or overlaps another.
    pub fn flaw(&self) -> Option<String> {
        let mut areas =
            self.texts.iter().chain(&self.shapes).map(|item| &item.area).chain(&self.wires);
        if let Some(area) = areas.find(|area| !self.page.holds(**area)) {
            return Some(format!("{area:?} leaves the page"));
        }
        let items: Vec<_> = self.shapes.iter().chain(&self.texts).collect();
        for (index, a) in items.iter().enumerate() {
            let (is_text, is_frame) = (index >= self.shapes.len(), FRAMES.contains(&&*a.class));
            let may_hold =
                |other| is_frame || !is_text && a.class != "switch" && other >= self.shapes.len();
            let mut later = items.iter().enumerate().skip(index + 1);
            let clash = later
                .find(|(i, b)| a.area.meets(b.area) && !(may_hold(*i) && a.area.holds(b.area)));
            if let Some((_, b)) = clash {
                return Some(format!("{a:?} overlaps {b:?}"));
            }
            if !is_frame && a.class != "switch" && self.wires.iter().any(|wire| wire.meets(a.area))
            {
                return Some(format!("a wire crosses {a:?}"));
            }
        }
        None
    }

    pub fn texts(&self, class: &str) -> Vec<&str> {
        let of_class = self.texts.iter().chain(&self.shapes).filter(|item| item.class == class);
        of_class.map(|item| &*item.content).collect()
    }

    /// For each shape of a class, the titles, captions and code in it.
    pub fn contents(&self, class: &str) -> Vec<String> {
        let inside = |shape: &Item| {
            let texts =
                self.texts.iter().filter(|it| it.class != "type" && shape.area.holds(it.area));
            texts.map(|text| &*text.content).collect::<Vec<_>>().join(" ")
        };
        self.shapes.iter().filter(|shape| shape.class == class).map(inside).collect()
    }
}

fn class<'a>(node: Node<'a, '_>) -> &'a str {
    node.attribute("class").unwrap().split(' ').next().unwrap()
}

fn numbers<const N: usize>(node: Node, names: [&str; N]) -> [f64; N] {
    names.map(|name| node.attribute(name).unwrap().parse().unwrap())
}

fn item(node: Node, area: [f64; 4], content: &str) -> Item {
    Item { area: Area(area), class: class(node).to_owned(), content: content.to_owned() }
}

#[test]
fn flaws_are_found() {
    let flaw = |body: &str| {
        let style = "<style>.code { font-size: 10px }</style>";
        let first = "<rect class='box' x='10' y='10' width='40' height='20' fill=''/>";
        Picture::read(&format!("<svg width='99' height='99'>{style}{first}{body}</svg>")).flaw()
    };
    assert_eq!(flaw("<text class='code' x='12' y='22'>short</text>"), None);
    for (body, complaint) in [
        ("<text class='code' x='12' y='22'>too long</text>", "overlaps"),
        ("<text class='code' x='90' y='60'>clipped</text>", "leaves the page"),
        ("<rect class='box' x='12' y='12' width='9' height='9' fill=''/>", "overlaps"),
        ("<polyline points='0,0 0,20 60,20'/>", "a wire crosses"),
    ] {
        assert!(flaw(body).unwrap().contains(complaint), "{body}");
    }
}
