//! Arrays of several dimensions, written as lists of lists.

use snet_data::MAX_RANK;

use crate::error::{Cause, Excerpt, cause};
use crate::literal::count_of;
use crate::scanner::Scanner;

/// The elements of `[[1,2],[3,4]]` with commas between, and the extents.
pub(super) fn flatten(list: &[u8]) -> Result<(Vec<u8>, Vec<usize>), Cause> {
    let opening = list.iter().filter(|it| !it.is_ascii_whitespace()).take_while(|&&it| it == b'[');
    let rank = opening.take(MAX_RANK + 1).count();
    let (mut text, mut flat, mut extents) = (Scanner::new(list), Vec::new(), vec![None; rank]);
    if read(&mut text, &mut extents, &mut flat).is_none() || text.expect_end().is_err() {
        return Err(cause!("{} is no array whose rows all have one length", Excerpt(list)));
    }
    flat.pop();
    let extents = Vec::from_iter(extents.into_iter().flatten());
    count_of(&extents).map(|_| (flat, extents))
}

/// The first list at each depth sets its extent.
fn read(text: &mut Scanner, extents: &mut [Option<usize>], flat: &mut Vec<u8>) -> Option<()> {
    let Some((extent, inner)) = extents.split_first_mut() else {
        let word = text.take_while(|byte| !b",[]".contains(&byte)).trim_ascii();
        return (!word.is_empty()).then(|| flat.extend(word.iter().chain(b",")));
    };
    if !text.eat(b'[') {
        return None;
    }
    let mut length = 0;
    while !text.eat(b']') {
        if length > 0 && !text.eat(b',') {
            return None;
        }
        read(text, inner, flat)?;
        length += 1;
    }
    (*extent.get_or_insert(length) == length).then_some(())
}
