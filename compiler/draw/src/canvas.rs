//! Rectangular blocks of drawing, which know where a stream enters and leaves them.
//!
//! All text is monospaced, so its width is known without a font.

use crate::figure::Class;

pub type Point = (i32, i32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Font {
    Code,
    Title,
    /// For the variants on a stream.
    Type,
    /// For the title of a frame, and the patterns of a loop.
    Caption,
}

impl Font {
    /// The width of a character and the height of a line, in pixels.
    pub fn cell(self) -> Point {
        match self {
            Font::Code => (7, 15),
            Font::Title => (8, 17),
            Font::Type | Font::Caption => (6, 13),
        }
    }

    pub fn measure(self, lines: &[String]) -> Point {
        let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        (longest as i32 * self.cell().0, lines.len() as i32 * self.cell().1)
    }
}

#[derive(Clone, Copy)]
pub enum Heading {
    Right,
    Up,
    Down,
}

pub const RADIUS: i32 = 11;

/// One element of a drawing. Its position is that of its top left corner, unless the variant says
/// otherwise.
pub enum Mark {
    Block(Block),
    Rectangle {
        size: Point,
        class: Class,
        heat: Option<f64>,
    },
    Text(Font, String),
    /// A line from the mark's position through these points of the block. It is dashed if no record
    /// travels on it.
    Wire {
        through: Vec<Point>,
        dashed: bool,
    },
    /// Placed by its tip.
    Arrow(Heading),
    /// Where a combinator routes records. Placed by its centre, as is the next.
    Switch(&'static str),
    Joint,
}

#[derive(Default)]
pub struct Block {
    pub width: i32,
    pub height: i32,
    /// How far down the stream crosses the left edge and the right.
    pub entry: i32,
    pub exit: i32,
    /// The contents, in drawing order.
    pub marks: Vec<(Point, Mark)>,
    pub tip: String,
}

impl Block {
    pub fn put(&mut self, at: Point, mark: Mark) {
        self.marks.push((at, mark));
    }

    /// Grows to hold the other block.
    pub fn insert(&mut self, (x, y): Point, block: Block) {
        self.width = self.width.max(x + block.width);
        self.height = self.height.max(y + block.height);
        self.put((x, y), Mark::Block(block));
    }

    pub fn wire(&mut self, points: &[Point]) {
        self.stream(points, false);
    }

    pub fn stream(&mut self, points: &[Point], dashed: bool) {
        self.put(points[0], Mark::Wire { through: points[1..].to_vec(), dashed });
    }

    pub fn write(&mut self, (x, y): Point, font: Font, lines: &[String]) {
        let (width, height) = font.cell();
        for (index, line) in (0..).zip(lines) {
            let words = line.trim_start();
            let indent = (line.len() - words.len()) as i32 * width;
            self.put((x + indent, y + index * height), Mark::Text(font, words.to_owned()));
        }
    }

    /// Puts blocks side by side, with each one's entry level with the previous one's exit.
    pub fn joined(blocks: Vec<Block>) -> Block {
        let (mut level, mut entry) = (0, 0);
        for block in &blocks {
            entry = entry.max(block.entry - level);
            level += block.exit - block.entry;
        }
        let mut row = Block { entry, exit: entry, ..Block::default() };
        for block in blocks {
            let top = row.exit - block.entry;
            row.exit = top + block.exit;
            row.insert((row.width, top), block);
        }
        row
    }
}
