//! Arranges a figure from left to right. Each operand keeps a rectangle to itself, and wires run
//! between the rectangles, so nothing overlaps.

use crate::canvas::{Block, Font, Heading, Mark, RADIUS};
use crate::figure::{Class, Figure, Form};

const PADDING: i32 = 8;
/// The length of an arrow before what it points at.
const LEAD: i32 = 8;
/// From the left edge of a combinator to the centre of its switch, and on to its operands.
const SWITCH: i32 = LEAD + RADIUS;
const OPERAND: i32 = SWITCH + RADIUS;
/// However deeply a row is nested, it is not folded to less than this.
const NARROWEST: i32 = 400;

pub fn page(figure: &Figure, width: i32) -> Block {
    let mut content = chain(figure, (true, true), width - 5 * PADDING);
    content.put((content.width, content.exit), Mark::Arrow(Heading::Right));
    let mut page = Block::default();
    page.insert((PADDING, PADDING), content);
    Block { width: page.width + PADDING, height: page.height + PADDING, ..page }
}

/// Lays out an operand. Its streams are labelled only where their variants differ from those of the
/// enclosing figure.
fn operand(figure: &Figure, outer: &Figure, width: i32) -> Block {
    chain(figure, (figure.input != outer.input, figure.output != outer.output), width)
}

/// A figure with its streams, folded into lines.
fn chain(figure: &Figure, (show_input, show_output): (bool, bool), width: i32) -> Block {
    let (parts, width) = (figure.parts(), width.max(NARROWEST));
    if parts.is_empty() {
        return link(&figure.input, show_input || show_output);
    }
    let (mut lines, mut line, mut used) = (Vec::new(), Vec::new(), 0);
    for (index, part) in parts.iter().enumerate() {
        let mut before = link(&part.input, index > 0 || show_input);
        let after = (index + 1 == parts.len()).then(|| link(&part.output, show_output));
        let behind = after.as_ref().map_or(0, |after| after.width);
        // A later part can have a line to itself.
        let block =
            place(part, width - behind - if index == 0 { before.width } else { 3 * PADDING });
        if index > 0 && used + before.width + block.width + behind > width {
            lines.push((Block::joined(std::mem::take(&mut line)), &part.input[..]));
            (used, before) = (0, link(&part.input, false));
        }
        used += before.width + block.width;
        line.extend([before, block].into_iter().chain(after));
    }
    if lines.is_empty() { Block::joined(line) } else { fold(lines, Block::joined(line)) }
}

/// Lines one under the other. From the end of each, the stream runs back to the start of the next,
/// with its variants above it.
fn fold(lines: Vec<(Block, &[String])>, last: Block) -> Block {
    let entry = lines[0].0.entry;
    let (mut block, mut way, mut top) = (Block { entry, ..Block::default() }, vec![(0, entry)], 0);
    let add = |block: &mut Block, mut way: Vec<_>, top, line: Block| {
        way.extend([(PADDING, top + line.entry), (2 * PADDING, top + line.entry)]);
        block.wire(&way);
        let end = (2 * PADDING + line.width, top + line.exit);
        block.insert((2 * PADDING, top), line);
        end
    };
    for (line, variants) in lines {
        let (end, exit) = add(&mut block, way, top, line);
        let label = Font::Type.measure(variants);
        let turn = end.max(2 * PADDING + label.0) + PADDING;
        let back = block.height + PADDING + label.1;
        block.write((2 * PADDING, back - 3 - label.1), Font::Type, variants);
        block.width = block.width.max(turn);
        way = vec![(end, exit), (turn, exit), (turn, back), (PADDING, back)];
        top = back + PADDING + 2;
    }
    let (end, exit) = add(&mut block, way, top, last);
    block.width += PADDING / 2;
    block.wire(&[(end, exit), (block.width, exit)]);
    Block { exit, ..block }
}

fn link(variants: &[String], shown: bool) -> Block {
    let lines = if shown { variants } else { &[] };
    let (width, height) = Font::Type.measure(lines);
    let (width, level) = (width + if width > 0 { 12 } else { 4 }, RADIUS.max(height + 3));
    let mut block =
        Block { width, height: level + RADIUS, entry: level, exit: level, ..Block::default() };
    block.stream(&[(0, level), (width, level)], variants.is_empty());
    block.write((PADDING, level - 3 - height), Font::Type, lines);
    block
}

fn place(figure: &Figure, width: i32) -> Block {
    let body = |margins: i32| operand(&figure.operands[0], figure, width - margins);
    let block = match &figure.form {
        Form::Component { class, title, lines } => {
            component(*class, title.as_slice(), lines, figure.heat)
        }
        Form::Row => chain(figure, (false, false), width),
        Form::Choice { symbol } => fan(
            symbol,
            figure.operands.iter().map(|branch| operand(branch, figure, width - 40)).collect(),
        ),
        Form::Split { symbol, tag } => {
            let others = component(Class::Replica, &[], &[format!("one for each {tag}")], None);
            fan(symbol, vec![body(40), others])
        }
        Form::Star { symbol, exits } => star(symbol, body(100), exits),
        Form::Feedback { patterns } => feedback(body(50), patterns),
        Form::Frame { class, title } => frame(*class, title, body(2 * PADDING), figure.heat),
    };
    Block { tip: figure.tip.clone(), ..block }
}

fn component(class: Class, title: &[String], lines: &[String], heat: Option<f64>) -> Block {
    let (heading, text) = (Font::Title.measure(title), Font::Code.measure(lines));
    let (across, down) = match class {
        Class::Box | Class::Cell => (12, 9),
        Class::Replica => (6, 2),
        _ => (PADDING, 5),
    };
    let size = (heading.0.max(text.0) + 2 * across, heading.1 + text.1 + 2 * down);
    let level = size.1 / 2;
    let mut block = Block {
        width: LEAD + size.0,
        height: size.1,
        entry: level,
        exit: level,
        ..Block::default()
    };
    block.put((LEAD, 0), Mark::Rectangle { size, class, heat });
    block.put((LEAD, level), Mark::Arrow(Heading::Right));
    block.write((LEAD + (size.0 - heading.0) / 2, down), Font::Title, title);
    block.write((LEAD + (size.0 - text.0) / 2, down + heading.1), Font::Code, lines);
    block
}

fn frame(class: Class, title: &str, body: Block, heat: Option<f64>) -> Block {
    let title = [title.to_owned()];
    let caption = Font::Caption.measure(&title);
    let top = caption.1 + PADDING;
    let size = (body.width.max(caption.0) + 2 * PADDING, top + body.height + PADDING);
    let (entry, exit) = (top + body.entry, top + body.exit);
    let mut block = Block { width: size.0, height: size.1, entry, exit, ..Block::default() };
    block.put((0, 0), Mark::Rectangle { size, class, heat });
    block.write((PADDING, PADDING / 2), Font::Caption, &title);
    block.wire(&[(0, entry), (PADDING, entry)]);
    block.wire(&[(PADDING + body.width, exit), (size.0, exit)]);
    block.insert((PADDING, top), body);
    block
}

fn switch(block: &mut Block, (x, y): (i32, i32), symbol: &'static str) {
    block.put((x - RADIUS, y), Mark::Arrow(Heading::Right));
    block.put((x, y), Mark::Switch(symbol));
}

/// Branches one above the other, between a switch and a merge.
fn fan(symbol: &'static str, branches: Vec<Block>) -> Block {
    let merge = OPERAND + branches.iter().map(|branch| branch.width).max().unwrap_or(0) + PADDING;
    let (mut block, mut ends) = (Block::default(), Vec::new());
    for branch in branches {
        let top = block.height + if ends.is_empty() { 0 } else { PADDING };
        ends.push((top + branch.entry, top + branch.exit, OPERAND + branch.width));
        block.insert((OPERAND, top), branch);
    }
    let entry = middle(&Vec::from_iter(ends.iter().map(|end| end.0)));
    let exit = middle(&Vec::from_iter(ends.iter().map(|end| end.1)));
    for (start, finish, end) in ends {
        block.wire(&[(SWITCH, entry), (SWITCH, start), (OPERAND, start)]);
        block.wire(&[(end, finish), (merge, finish), (merge, exit)]);
    }
    block.wire(&[(merge, exit), (merge + PADDING / 2, exit)]);
    block.put((merge, exit), Mark::Joint);
    switch(&mut block, (SWITCH, entry), symbol);
    let height = block.height.max(entry + RADIUS);
    Block { width: merge + PADDING / 2, height, entry, exit, ..block }
}

/// The level halfway between the first and the last. A level close to that is preferred, so that
/// the switch lines up with a branch.
fn middle(levels: &[i32]) -> i32 {
    let middle = levels.first().zip(levels.last()).map_or(RADIUS, |(a, b)| (a + b) / 2);
    levels.iter().copied().find(|level| (level - middle).abs() <= RADIUS + 4).unwrap_or(middle)
}

/// The first stage and a hint of the next, each with a way down to the line on which records leave.
fn star(symbol: &'static str, body: Block, exits: &[String]) -> Block {
    let (entry, exit, tap) = (body.entry, body.exit, OPERAND + body.width + 4);
    let others = component(Class::Replica, &[], &["…".to_owned()], None);
    let (label, way_out) = (Font::Caption.measure(exits), body.height + 2 * PADDING);
    let last_tap = tap + 4 + others.width + PADDING;
    let width = (last_tap + PADDING).max(OPERAND + label.0);
    let mut block = Block { entry, exit: way_out, ..Block::default() };
    block.insert((OPERAND, 0), body);
    block.wire(&[(tap - 4, exit), (tap + 4, exit)]);
    block.insert((tap + 4, exit - others.entry), others);
    block.wire(&[(last_tap - PADDING, exit), (last_tap, exit), (last_tap, way_out)]);
    block.wire(&[(tap, exit), (tap, way_out)]);
    block.wire(&[(SWITCH, entry), (SWITCH, way_out), (width, way_out)]);
    block.put((tap, exit), Mark::Joint);
    for x in [SWITCH, tap, last_tap] {
        block.put((x, way_out), Mark::Arrow(Heading::Down));
    }
    switch(&mut block, (SWITCH, entry), symbol);
    block.write((OPERAND, way_out + 3), Font::Caption, exits);
    Block { width, height: way_out + 3 + label.1, ..block }
}

fn feedback(body: Block, patterns: &[String]) -> Block {
    let (entry, exit, end) = (body.entry, body.exit, 2 * PADDING + body.width);
    let (label, way_back) = (Font::Caption.measure(patterns), body.height + PADDING);
    let turn = end.max(2 * PADDING + label.0) + SWITCH;
    let mut block = Block { entry, exit, ..Block::default() };
    block.insert((2 * PADDING, 0), body);
    block.wire(&[(0, entry), (2 * PADDING, entry)]);
    block.wire(&[
        (end, exit),
        (turn, exit),
        (turn, way_back),
        (PADDING, way_back),
        (PADDING, entry),
    ]);
    block.put((PADDING, entry + 3), Mark::Arrow(Heading::Up));
    block.put((PADDING, entry), Mark::Joint);
    switch(&mut block, (turn, exit), "\\");
    block.write((turn - label.0, way_back + 3), Font::Caption, patterns);
    Block { width: turn + RADIUS, height: way_back + 3 + label.1, ..block }
}
