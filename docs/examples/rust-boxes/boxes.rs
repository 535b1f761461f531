use snet_box::{Field, Out};

fn split(out: &mut Out, text: Field) {
    let text = str::from_utf8(text.bytes()).expect("the text is UTF-8");
    for (word, at) in text.split_whitespace().zip(0..) {
        out.emit(1, (Field::string(word), at));
    }
}

fn shout(out: &mut Out, mut word: Field) {
    for letter in word.get_mut::<i8>().expect("the word is a string") {
        *letter = (*letter as u8).to_ascii_uppercase() as i8;
    }
    out.emit(1, (word,));
}

snet_box::export!(split(text), shout(word));
