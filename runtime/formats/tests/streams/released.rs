//! Streams that version 1 of each format wrote, as of commit 83f5363.

use snet_formats::{Format, Mode, read_all, write_all};

const TEXT: &[u8] = include_bytes!("../released/records.txt");

#[test]
fn each_released_stream_gives_the_same_records() {
    let records = read_all(TEXT, None).unwrap();
    assert_eq!(write_all(Format::Text, &records), TEXT);
    let others: [(&[u8], _); 3] = [
        (include_bytes!("../released/records.json"), Mode::Textual),
        (include_bytes!("../released/textual.xml"), Mode::Textual),
        (include_bytes!("../released/binary.xml"), Mode::Binary),
    ];
    for (stream, mode) in others {
        // XML turns CR LF into LF, but a field's characters are separated by commas, so its CR
        // survives.
        let read = read_all(stream, None).unwrap();
        assert_eq!(read, records);
        assert!(read.iter().all(|record| record.mode == mode));
    }
}
